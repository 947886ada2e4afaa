#include "preload/base/traps.h"

#include <errno.h>
#include <stddef.h>

static trap_handler *handlers[TRAP_USER_COUNT];
static bool is_taken_over;
static struct sigaction programs_action;

static void pass_on(int signal_number, siginfo_t *info, void *context)
{
    if (programs_action.sa_handler == SIG_DFL) {
        is_taken_over = false;
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    } else if (programs_action.sa_flags & SA_SIGINFO) {
        programs_action.sa_sigaction(signal_number, info, context);
    } else if (programs_action.sa_handler != SIG_IGN) {
        programs_action.sa_handler(signal_number);
    }
}

static void on_trap(int signal_number, siginfo_t *info, void *context)
{
    int error = errno;
    bool is_ours = false;

    for (enum trap_user user = 0; user < TRAP_USER_COUNT; user++) {
        bool is_its = handlers[user] && handlers[user](info, context);
        is_ours |= is_its;
        if (is_its && user == TRAP_PROBES)
            break;
    }
    errno = error;
    if (!is_ours)
        pass_on(signal_number, info, context);
}

bool traps_subscribe(enum trap_user user, trap_handler *handler)
{
    struct sigaction current;
    sigset_t blocked;

    if (is_taken_over) {
        handlers[user] = handler;
        return true;
    }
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

void traps_take_over(void)
{
    sigset_t only;

    if (is_taken_over)
        return;
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_trap,
                                  .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER},
              &programs_action);
    sigemptyset(&only);
    sigaddset(&only, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    is_taken_over = true;
}

bool traps_are_taken_over(void)
{
    return is_taken_over;
}

void traps_exchange_action(const struct sigaction *action, struct sigaction *earlier)
{
    struct sigaction replaced = programs_action;

    if (action)
        programs_action = *action;
    if (earlier)
        *earlier = replaced;
}
