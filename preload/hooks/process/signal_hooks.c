/* Keeps the shim's crash handler in front of whichever action the job chooses, and out of its
 * sight.
 */
#include "preload/base/state.h"
#include "preload/faults/signals.h"
#include "preload/loader/symbols.h"

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    const struct sigaction *chosen = signals_chosen_action(sig);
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

/* These functions and _exit are called in signal handlers, where no symbol can be looked up. */
__attribute__((constructor)) static void find_real_functions(void)
{
    symbols_find_all_next();
}
