#include "preload/guard.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "preload/ledger.h"

bool shim_is_on;
bool under_valgrind;
_Thread_local bool inside_guard;

static atomic_flag lock = ATOMIC_FLAG_INIT;
static int saved_errno;
static _Thread_local int *errno_place; /* errno itself is a function call */

__attribute__((cold, noinline)) static void mute_memcheck(bool mute)
{
    if (mute)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}

bool guard_try_enter(void)
{
    /* Set first: a signal handler that waited for its own thread's lock would never return. */
    inside_guard = true;
    if (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {
        inside_guard = false;
        return false;
    }
    if (!errno_place)
        errno_place = &errno;
    saved_errno = *errno_place;
    if (under_valgrind)
        mute_memcheck(true);
    if (ledger)
        ledger->progress++;
    return true;
}

__attribute__((cold, noinline)) static void wait_for_guard(void)
{
    enum {
        YIELDS_BEFORE_SLEEP = 64
    };

    for (unsigned attempt = 0; !guard_try_enter(); attempt++) {
        int error = errno;
        /* Yielding alone would starve a holder of lower priority. */
        if (attempt < YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            usleep(50);
        errno = error;
    }
}

void guard_enter(void)
{
    if (!guard_try_enter())
        wait_for_guard();
}

void guard_leave(void)
{
    /* Readers trust a finalized ledger only with its seal, and infos can outlive MPI. */
    if (ledger && ledger->state == LEDGER_FINALIZED)
        ledger_seal();
    if (under_valgrind)
        mute_memcheck(false);
    *errno_place = saved_errno;
    atomic_flag_clear_explicit(&lock, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    inside_guard = false;
}

void shim_warn(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "commfault: %s\n", text);
}
