/* Signal handlers that record the stack of a rank when it crashes, and when LEDGER_STACK_SIGNAL
 * asks where it is waiting. */
#pragma once

/* Call it after Open MPI has installed its own handlers. Ours run first, and then call those. */
void signals_start(void);

/* The launcher kills every rank when one dies. If a fault has fired, this sleeps briefly so that
 * the other ranks can reach their own faults first. Call it without the lock. */
void wait_for_other_faults(void);
