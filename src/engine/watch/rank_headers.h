/* The headers of a running job's ledgers, which show what each rank is doing. */
#pragma once

#include "common/ledger_format.h"
#include "reports/support/entity.h"

/* Returns an array of struct ledger_header, one for each path that is a ledger by now. */
GArray *read_headers(const GPtrArray *ledger_paths);

#define EACH_HEADER(header, headers)                                                               \
    for (const struct ledger_header *header = (const void *)(headers)->data;                       \
         header &&                                                                                 \
         header < (const struct ledger_header *)(const void *)(headers)->data + (headers)->len;    \
         header++)

static inline bool rank_is_active(const struct ledger_header *header)
{
    return header->state <= LEDGER_RUNNING && !header->signal;
}

/* Returns a number that changes whenever a rank makes an MPI call, or a step of one. */
guint64 ranks_progress(const GArray *headers);
