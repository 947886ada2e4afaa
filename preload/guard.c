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
static _Thread_local bool is_favoured; /* while it holds the guard: it does so by favour */
static int saved_errno;
static int *favoured_errno; /* errno itself is a function call */

__attribute__((cold, noinline)) static void mute_memcheck(bool mute)
{
    if (mute)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}

void guard_favour_this_thread(void)
{
    if (favoured_errno || under_valgrind ||
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0)
        return;
    favoured_errno = &errno;
    is_favoured = true;
    /* The caller's hold on the guard becomes one by favour. */
    atomic_store(&favoured_is_inside, true);
    atomic_store(&favour_stands, true);
    atomic_flag_clear(&lock);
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

static inline bool enter_by_favour(void)
{
    if (!is_favoured)
        return false;
    /* Set first: a signal handler that waited for its own thread's guard would never return. */
    inside_guard = true;
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&favoured_is_inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(!atomic_load_explicit(&favour_stands, memory_order_acquire), false)) {
        atomic_store(&favoured_is_inside, false);
        return is_favoured = false;
    }
    saved_errno = *favoured_errno;
    ledger->progress++;
    return true;
}

static bool enter_by_lock(void)
{
    inside_guard = true;
    if (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
        return inside_guard = false;
    if (atomic_load_explicit(&favour_stands, memory_order_relaxed))
        revoke_favour();
    saved_errno = errno;
    if (under_valgrind)
        mute_memcheck(true);
    if (ledger)
        ledger->progress++;
    return true;
}

bool guard_try_enter(void)
{
    return enter_by_favour() || enter_by_lock();
}

__attribute__((noinline)) static void wait_for_lock(void)
{
    enum {
        YIELDS_BEFORE_SLEEP = 64
    };

    for (unsigned attempt = 0; !enter_by_lock(); attempt++) {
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
    if (!enter_by_favour())
        wait_for_lock();
}

__attribute__((noinline)) static void release_lock(void)
{
    if (under_valgrind)
        mute_memcheck(false);
    errno = saved_errno;
    atomic_flag_clear_explicit(&lock, memory_order_release);
}

void guard_leave(void)
{
    /* Readers trust a finalized ledger only with its seal, and infos can outlive MPI. */
    if (ledger && ledger->state == LEDGER_FINALIZED)
        ledger_seal();
    if (is_favoured) {
        *favoured_errno = saved_errno;
        atomic_store_explicit(&favoured_is_inside, false, memory_order_release);
    } else {
        release_lock();
    }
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
