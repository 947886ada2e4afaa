/* Open MPI's ranks wait by polling, with a yield or a very short sleep after each poll. The audit
 * runs many ranks on a core, where that takes time from those that work. So they sleep longer.
 * This is part of the loader, whose symbols come before the C library's. */
#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "inject/variables.h"

enum {
    POLLS_TO_A_SLEEP = 16,
    SLEEP_NS = 400000,
};

/* The kernel may lengthen each sleep by this much, and then wakes many ranks at once. */
__attribute__((constructor)) static void lengthen_sleeps(void)
{
    prctl(PR_SET_TIMERSLACK, SLEEP_NS);
}

/* Without a fault, waits are short and many, so a yield is quicker. */
__attribute__((visibility("default"))) int sched_yield(void)
{
    static _Thread_local unsigned polls;
    static _Thread_local bool has_fault;

    /* A forked child is given its rules later. */
    has_fault = has_fault || variable_value(VARIABLE_INJECT);
    if (!has_fault)
        return (int)syscall(SYS_sched_yield);
    if (++polls % POLLS_TO_A_SLEEP == 0)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS / 8}, NULL);
    return 0;
}
