/* Shares SIGTRAP between the shim's users of it: watchpoints, probes and single steps. The kernel
 * may merge two traps into one signal, so each user checks what has happened. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

enum trap_user {
    TRAP_WATCHPOINTS,
    TRAP_PROBES, /* a signal that is a probe's is no step */
    TRAP_STEPS,
    TRAP_USER_COUNT,
};

/* Returns whether the signal may have been this user's. One that is nobody's does what it would
 * without the shim. */
typedef bool trap_handler(const siginfo_t *info, ucontext_t *context);

/* False if the program handles SIGTRAP itself, or has blocked it on this thread. */
bool traps_subscribe(enum trap_user user, trap_handler *handler);

/* A probe may be reached at any time and in any thread, and libraries such as PETSc catch every
 * signal. So from this call on the shim keeps its
 * handler, and keeps the signal unblocked, whatever the program asks for. */
void traps_take_over(void);
bool traps_are_taken_over(void);

/* Stands in for sigaction then. */
void traps_exchange_action(const struct sigaction *action, struct sigaction *earlier);
