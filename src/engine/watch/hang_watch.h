/* Watches one running job, and gathers the facts from which hang_decision.h tells whether it has
 * stopped. */
#pragma once

#include "common/ledger_format.h"
#include "src/engine/base/task.h"
#include "src/engine/watch/hang_decision.h"
#include "src/engine/watch/idle_probe.h"

#define STOOD_STILL "The job was stopped because its ranks stood still."

/* Its times are the job's ages in seconds. */
struct hang_watch {
    struct hang_facts facts;
    struct idle_probe probe;
    gint64 last_tick; /* by the system's clock */
    guint64 progress;
    guint64 tests;
    guint64 memory_checksum;
    double last_call;    /* when a rank last made an MPI call, or a step of one */
    double window_start; /* since when the quiet time has not been brought up to date */
    GHashTable *ranks;
    bool fails_itself; /* the job has a failed step although no rule fires */
};

/* `launch` is NULL for forked ranks, whose `memory` must have their segments already. */
struct hang_watch hang_watch_new(const Task *task, bool uses_valgrind,
                                 const struct launch_processes *launch, SharedMemory *memory);
void hang_watch_clear(struct hang_watch *watch);

/* Call it many times a second. It ages the job, except by the time in which commfault itself did
 * not run, as after Ctrl-Z or on a stalled machine. */
void hang_watch_tick(struct hang_watch *watch);

/* Call it regularly. It reads the ledgers' headers, and looks at the processes. */
enum job_state hang_watch_look(struct hang_watch *watch, const GPtrArray *ledger_paths);

/* Whether the ranks were making MPI calls at the last look. */
bool hang_watch_sees_calls(const struct hang_watch *watch);

bool hang_watch_sees_polls(const struct hang_watch *watch, const struct ledger_header *rank);
