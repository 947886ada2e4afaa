/* Looks at what the threads of a rank on this host are doing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "common/ledger_format.h"

/* What a rank did between the last two calls of rank_activity_update. */
struct rank_activity {
    bool has_polled;
    /* It has called MPI_Test or its like, and used more time than such a loop needs. */
    bool has_worked_between_tests;
    /* Under MPI_THREAD_MULTIPLE, a thread may yet send what the polling ones wait for. */
    bool has_busy_thread;
    bool was_held_up; /* it wanted to run, and the system did not let it */

    /* The counts at the last call. */
    guint32 polls;
    guint32 tests;
    gint64 processor_ns;
    guint64 sleeps;
    pid_t pollers[8]; /* the thread that polled, at each of the last looks */
};

/* Call it at every look, since each shows only one of the threads that poll. */
void rank_activity_note_poller(struct rank_activity *activity, const struct ledger_header *header);

/* Of a rank on another host, only the ledger can be seen. `patience` is how much slower than usual
 * the rank runs. */
void rank_activity_update(struct rank_activity *activity, const struct ledger_header *header,
                          bool is_local, double patience);
