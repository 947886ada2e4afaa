/* Detects from the ledgers that a job has stopped making progress after a fault, so that it can be
 * ended long before its timeout. */
#pragma once

#include "src/engine/watch/idle_probe.h"

#define STOOD_STILL "The job was stopped because its ranks stood still."

struct standstill {
    /* Multiplies the times to wait: below 1 for quick jobs, and above 1 under Valgrind. */
    double scale;
    bool only_calls_mpi; /* the program only calls MPI, so any pause is a wait */
    guint64 progress;
    gint64 last_change;  /* when a rank last made an MPI call, or a step of one */
    gint64 last_work;    /* likewise, or might have been running the program's own code */
    GHashTable *polling; /* by rank: when its count of polls last rose */
    struct quiescence quiescence;
    bool is_quiescent; /* the standstill was seen in that way, and not inferred from a long pause */
};

/* `launch` is NULL for forked ranks, whose `memory` must have their segments already. */
struct standstill standstill_new(bool only_calls_mpi, bool uses_valgrind,
                                 const struct launch_processes *launch, SharedMemory *memory);
void standstill_clear(struct standstill *standstill);

/* Whether the ranks were making MPI calls when they were last looked at. */
bool standstill_sees_calls(const struct standstill *standstill);

/* Whether the job has stood still for long enough to be stopped. Call it regularly with fresh
 * headers, because it measures the time since it last saw them change. */
bool standstill_is_reached(struct standstill *standstill, GArray *headers);
