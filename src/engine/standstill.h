/* Notices from the ledgers that a job has stopped after a fault, long before its timeout. */
#pragma once

#include "ledger/format.h"
#include "reports/support/entity.h"

#define STOOD_STILL "The job was stopped because its ranks stood still."

struct standstill {
    double scale;        /* of the waiting times: below 1 for quick jobs, above for Valgrind */
    bool never_computes; /* the program only calls MPI, so any pause is a wait */
    guint64 progress;
    gint64 last_change;
};

/* Of struct ledger_header. */
GArray *read_headers(const char *folder);

bool rank_is_active(const struct ledger_header *header);

/* Call it regularly. */
bool standstill_is_reached(struct standstill *standstill, const GArray *headers);
