/* The shim's one lock. Unless a header says otherwise, its functions expect the guard to be held.
 * No code of Open MPI or of the program runs under it, nor dlopen or dlsym, so it cannot be part
 * of a deadlock. It also keeps errno, and keeps Memcheck from reporting the shim's own reads. */
#pragma once

#include <stdbool.h>

#include "inject/count_of.h"

#define EXPORT __attribute__((visibility("default")))

/* False until MPI is first called, after a refusal, and in the child of a fork. */
extern bool shim_is_on;
extern bool under_valgrind;
extern _Thread_local bool inside_guard;

void guard_enter(void);
bool guard_try_enter(void);
void guard_leave(void);

/* Lets this thread enter without an atomic instruction until another one comes. Such an
 * instruction waits for the message just written to shared memory, and most jobs have one thread.
 * The other thread then waits once, even in guard_try_enter. */
void guard_favour_this_thread(void);

/* Writes one line to standard error. Needs no guard. */
__attribute__((format(printf, 1, 2))) void shim_warn(const char *format, ...);
