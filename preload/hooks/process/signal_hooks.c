/* Keeps the shim's crash handler in front of whichever action the job chooses, and out of its
 * sight. With --diff, it does the same for SIGTRAP.
 */
#include "preload/base/state.h"
#include "preload/base/traps.h"
#include "preload/faults/signals.h"
#include "preload/loader/symbols.h"

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    const struct sigaction *chosen = signals_chosen_action(sig);
    struct sigaction changed;

    if (sig == SIGTRAP && traps_are_taken_over()) {
        traps_exchange_action(act, oact);
        return 0;
    }
    if (act && traps_are_taken_over()) {
        changed = *act;
        sigdelset(&changed.sa_mask, SIGTRAP);
        act = &changed;
    }
    int result = NEXT(sigaction)(sig, act, oact);
    if (result == 0 && chosen && oact && signals_is_our_handler(oact->sa_handler))
        *oact = *chosen;
    if (result == 0 && act)
        signals_note_new_action(sig);
    return result;
}

static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int signal_number,
                                sighandler_t handler)
{
    const struct sigaction *chosen = signals_chosen_action(signal_number);
    struct sigaction replaced;

    if (signal_number == SIGTRAP && traps_are_taken_over()) {
        traps_exchange_action(&(struct sigaction){.sa_handler = handler}, &replaced);
        return replaced.sa_handler;
    }
    sighandler_t earlier = real(signal_number, handler);
    if (chosen && signals_is_our_handler(earlier))
        earlier = chosen->sa_handler;
    signals_note_new_action(signal_number);
    return earlier;
}

/* The C library's versions of these do not call sigaction by its public name. */
#define FOLLOW_HANDLER(function)                                                                   \
    EXPORT sighandler_t function(int sig, sighandler_t handler)                                    \
    {                                                                                              \
        return set_handler(NEXT(function), sig, handler);                                          \
    }
FOLLOW_HANDLER(signal)
FOLLOW_HANDLER(sysv_signal)
FOLLOW_HANDLER(__sysv_signal) /* strict ISO C gets this for signal */

static int set_mask(int (*real)(int, const sigset_t *, sigset_t *), int how, const sigset_t *mask,
                    sigset_t *earlier)
{
    if (!mask || !traps_are_taken_over())
        return real(how, mask, earlier);
    sigset_t without_traps = *mask;
    sigdelset(&without_traps, SIGTRAP);
    return real(how, &without_traps, earlier);
}

/* libunwind blocks all signals for each frame, in case a handler unwinds too. That took a tenth of
 * an audit. The workload has no such handler, and the shim's do nothing under its lock. */
EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    if (shim.runs_workload && this_thread.holds_lock)
        return oset ? sigemptyset(oset) : 0;
    return set_mask(NEXT(sigprocmask), how, set, oset);
}

EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return set_mask(NEXT(pthread_sigmask), how, newmask, oldmask);
}

/* These functions and _exit are called in signal handlers, where no symbol can be looked up. */
__attribute__((constructor)) static void find_real_functions(void)
{
    symbols_find_all_next();
}
