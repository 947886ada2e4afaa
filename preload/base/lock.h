/* The one lock that protects all of the shim's state. The shim's functions expect the caller to
 * hold it, unless their header says otherwise. Releasing it restores errno, and while it is held
 * Memcheck does not report the shim's reads.
 *
 * To avoid deadlocks, never call dlopen, dlsym, an MPI function or a callback of the program while
 * holding it. Apart from libunwind and ordinary C library functions, this foreign code does run
 * under it:
 * - ompi_group_translate_ranks, from a sparse group to its parent, where it takes no lock.
 * - dl_iterate_phdr, which takes a lock of the loader. The loader calls free while it holds that
 *   lock, so the shim's free must not wait for ours (see keep_block in checks/quarantine.c).
 * - Python's functions that read a frame or a string, which need no lock of Python's. */
#pragma once

#include "preload/base/state.h"

void lock_acquire(void);
bool lock_try_acquire(void);
void lock_release(void);

/* Makes this thread, which must hold the lock, its biased owner: it acquires the lock without an
 * atomic instruction until another thread first wants it. Most jobs have one thread, and an atomic
 * instruction would stall until the message just written to shared memory is stored. The thread
 * that revokes the bias waits for the owner to release the lock, even in lock_try_acquire. */
void lock_bias_to_this_thread(void);

/* Revokes the bias, so that lock_try_acquire never waits from then on. The caller must not hold the
 * lock. */
void lock_end_bias(void);
