/* Shares SIGTRAP between the shim's two users of it: watchpoints and single steps. The kernel may
 * merge two traps into one signal, so each user sees every signal, and checks what has happened. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

enum trap_user {
    TRAP_WATCHPOINTS,
    TRAP_STEPS,
    TRAP_USER_COUNT,
};

/* Returns whether the signal may have been this user's. One that is nobody's ends the process, as
 * it would without the shim. */
typedef bool trap_handler(const siginfo_t *info, ucontext_t *context);

/* False if the program handles SIGTRAP itself, or has blocked it on this thread. */
bool traps_subscribe(enum trap_user user, trap_handler *handler);
