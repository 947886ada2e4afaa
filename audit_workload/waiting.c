/* Open MPI's ranks wait by polling, and yield after each poll. The audit runs many ranks on a core,
 * where yielding takes time from those that work. So they sleep instead, after every few polls.
 * This is part of the loader, whose symbols come before the C library's. */
#include <sched.h>
#include <time.h>

enum {
    POLLS_TO_A_SLEEP = 12,
    SLEEP_NANOSECONDS = 50000,
};

__attribute__((visibility("default"))) int sched_yield(void)
{
    static _Thread_local unsigned polls;

    if (++polls % POLLS_TO_A_SLEEP == 0)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    return 0;
}
