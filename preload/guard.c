#include "preload/guard.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "preload/ledger.h"

bool shim_is_on;
bool under_valgrind;
_Thread_local bool inside_guard;

static atomic_flag lock = ATOMIC_FLAG_INIT;
static atomic_bool favour_stands;
static atomic_bool favoured_is_inside;
static _Thread_local bool is_favoured;
static _Thread_local bool holds_by_favour;
static int saved_errno;
static _Thread_local int *errno_place; /* errno itself is a function call */

__attribute__((cold, noinline)) static void mute_memcheck(bool mute)
{
    if (mute)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}

void guard_favour_this_thread(void)
{
    static bool was_granted;

    if (was_granted ||
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0)
        return;
    was_granted = is_favoured = true;
    atomic_store(&favour_stands, true);
}

/* The barrier stands in for the one that the favoured thread leaves out between store and load. */
__attribute__((cold, noinline)) static void revoke_favour(void)
{
    int error = errno;

    atomic_store(&favour_stands, false);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    while (atomic_load(&favoured_is_inside))
        sched_yield();
    errno = error;
}

static bool take_lock(void)
{
    if (is_favoured) {
        atomic_store_explicit(&favoured_is_inside, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        holds_by_favour = atomic_load_explicit(&favour_stands, memory_order_acquire);
        if (holds_by_favour)
            return true;
        atomic_store(&favoured_is_inside, false);
        is_favoured = false;
    }
    if (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
        return false;
    if (atomic_load_explicit(&favour_stands, memory_order_relaxed))
        revoke_favour();
    return true;
}

bool guard_try_enter(void)
{
    /* Set first: a signal handler that waited for its own thread's lock would never return. */
    inside_guard = true;
    if (!take_lock()) {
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
    if (holds_by_favour)
        atomic_store_explicit(&favoured_is_inside, false, memory_order_release);
    else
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
