#include "preload/base/lock.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "preload/base/ledger_writer.h"
#include "preload/base/sanitizers.h"

static atomic_flag lock = ATOMIC_FLAG_INIT;
static atomic_bool is_biased;
static atomic_bool biased_owner_holds_lock;
/* True in the thread that may acquire the lock without using the atomic flag. It turns false when
 * that thread finds that the bias has been revoked. */
static _Thread_local bool is_biased_owner;
static int saved_errno;
/* Kept because each use of errno costs a function call to find its address. */
static int *biased_owner_errno;

__attribute__((cold, noinline)) static void mute_memcheck(bool mute)
{
    if (mute)
        VALGRIND_DISABLE_ERROR_REPORTING;
    else
        VALGRIND_ENABLE_ERROR_REPORTING;
}

void lock_bias_to_this_thread(void)
{
    if (biased_owner_errno || shim.under_valgrind || shim.under_sanitizer ||
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0)
        return;
    biased_owner_errno = &errno;
    is_biased_owner = true;
    /* The caller holds the lock through the atomic flag. From here on it holds it as the biased
     * owner. */
    atomic_store(&biased_owner_holds_lock, true);
    atomic_store(&is_biased, true);
    atomic_flag_clear(&lock);
}

/* The biased owner has no memory barrier between storing biased_owner_holds_lock and loading
 * is_biased. membarrier forces one on it, so either we see its store or it sees ours. */
__attribute__((cold, noinline)) static void revoke_bias(void)
{
    int error = errno;

    atomic_store(&is_biased, false);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    while (atomic_load(&biased_owner_holds_lock))
        sched_yield();
    errno = error;
}

static inline bool acquire_as_biased_owner(void)
{
    if (!is_biased_owner)
        return false;
    /* This is set first, so that a signal handler never waits for a lock that its own thread
     * holds. */
    this_thread.holds_lock = true;
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&biased_owner_holds_lock, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(!atomic_load_explicit(&is_biased, memory_order_acquire), false)) {
        atomic_store(&biased_owner_holds_lock, false);
        return is_biased_owner = false;
    }
    saved_errno = *biased_owner_errno;
    ledger.header->progress++;
    return true;
}

static bool try_atomic_flag(void)
{
    this_thread.holds_lock = true;
    if (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
        return this_thread.holds_lock = false;
    if (atomic_load_explicit(&is_biased, memory_order_relaxed))
        revoke_bias();
    saved_errno = errno;
    if (shim.under_valgrind)
        mute_memcheck(true);
    if (shim.under_sanitizer)
        sanitizer_ignore_accesses(true);
    if (ledger.header)
        ledger.header->progress++;
    return true;
}

bool lock_try_acquire(void)
{
    return acquire_as_biased_owner() || try_atomic_flag();
}

__attribute__((noinline)) static void wait_for_lock(void)
{
    enum {
        YIELDS_BEFORE_SLEEP = 64
    };

    for (unsigned attempt = 0; !try_atomic_flag(); attempt++) {
        int error = errno;
        /* Yielding alone would starve a holder of lower priority. */
        if (attempt < YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            usleep(50);
        errno = error;
    }
}

void lock_acquire(void)
{
    if (!acquire_as_biased_owner())
        wait_for_lock();
}

__attribute__((noinline)) static void release_atomic_flag(void)
{
    if (shim.under_valgrind)
        mute_memcheck(false);
    if (shim.under_sanitizer)
        sanitizer_ignore_accesses(false);
    errno = saved_errno;
    atomic_flag_clear_explicit(&lock, memory_order_release);
}

void lock_release(void)
{
    /* Readers trust a finalized ledger only if its checksum is valid. The program may still use
     * infos after MPI_Finalize, so the checksum is renewed after every change. */
    if (ledger.header && ledger.header->state == LEDGER_FINALIZED)
        ledger_seal();
    if (is_biased_owner) {
        *biased_owner_errno = saved_errno;
        atomic_store_explicit(&biased_owner_holds_lock, false, memory_order_release);
    } else {
        release_atomic_flag();
    }
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.holds_lock = false;
}

void lock_end_bias(void)
{
    is_biased_owner = false;
    lock_acquire();
    lock_release();
}
