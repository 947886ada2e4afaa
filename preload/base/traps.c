#include "preload/base/traps.h"

#include <errno.h>
#include <stddef.h>

static trap_handler *handlers[TRAP_USER_COUNT];

static void on_trap(int signal_number, siginfo_t *info, void *context)
{
    int error = errno;
    bool is_ours = false;

    for (enum trap_user user = 0; user < TRAP_USER_COUNT; user++)
        is_ours |= handlers[user] && handlers[user](info, context);
    if (!is_ours) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
    errno = error;
}

bool traps_subscribe(enum trap_user user, trap_handler *handler)
{
    struct sigaction current;
    sigset_t blocked;

    sigaction(SIGTRAP, NULL, &current);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if ((current.sa_handler != SIG_DFL && current.sa_sigaction != on_trap) ||
        sigismember(&blocked, SIGTRAP))
        return false;
    handlers[user] = handler;
    return sigaction(
               SIGTRAP,
               &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_RESTART},
               NULL) == 0;
}
