/* Signal handlers that record the stack of a rank when it crashes, and when LEDGER_STACK_SIGNAL
 * asks where it is waiting. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Puts our handler in front of the job's action for each signal of a crash. */
void signals_start(void);

/* The process is about to end. If it does so inside a handler, that handler's signal was a crash.
 * Call it without the lock. */
void signals_note_end(void);

/* The job must not see our handler, and may replace its own at any time. So the hooks of sigaction
 * and its like use these three. The first gives NULL for a signal that we leave alone. */
const struct sigaction *signals_chosen_action(int signal_number);
bool signals_is_our_handler(const void *handler);
void signals_note_new_action(int signal_number);
