/* The shim's one lock. Unless a header says otherwise, its functions expect the guard to be held.
 * No code of Open MPI or of the program runs under it, nor dlopen or dlsym, so it cannot be part
 * of a deadlock. It also keeps errno, and keeps Memcheck from reporting the shim's own reads. */
#pragma once

#include "preload/base/state.h"

void lock_acquire(void);
bool lock_try_acquire(void);
void lock_release(void);

/* Lets this thread enter without an atomic instruction until another one comes. Such an
 * instruction waits for the message just written to shared memory, and most jobs have one thread.
 * The other thread then waits once, even in lock_try_acquire. */
void lock_bias_to_this_thread(void);
