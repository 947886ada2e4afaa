/* Signal handlers that record the stack of a rank when it crashes, and when LEDGER_STACK_SIGNAL
 * asks where it is waiting. */
#pragma once

/* Call it after Open MPI has installed its own handlers. Ours run first, and then call those. */
void signals_start(void);
