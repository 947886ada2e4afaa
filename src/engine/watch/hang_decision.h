/* Decides whether a running job has stopped for good. The decision reads no clock and no file:
 * hang_watch.h gathers the facts, for launched and forked jobs alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct hang_facts {
    GArray *headers; /* of the ranks' ledgers */
    bool is_idle;    /* idle_probe.h has proved that nothing can wake a rank */
    /* How long, since a fault, the ranks were free to run and did nothing but wait. */
    double quiet_seconds;
    double age;      /* in seconds */
    double timeout;  /* 0: none */
    double patience; /* multiplies the times to wait, as for Valgrind */
    bool only_calls_mpi;
};

enum job_state {
    JOB_GOES_ON,
    JOB_IS_STUCK,
    JOB_HAS_TIMED_OUT,
};

enum job_state hang_decide(const struct hang_facts *facts);
