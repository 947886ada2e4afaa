/* The launcher kills all ranks as soon as one of them fails. A rank that is about to end first
 * gives the others time to complete their ledgers. */
#pragma once

/* For a crash or an abort after a fault, which the other ranks may be about to meet too. It is safe
 * in a signal handler. */
void other_ranks_wait_for_faults(void);

/* For the end of the process. If it has finalized and exits with an error, the others may still be
 * inside MPI_Finalize. */
void other_ranks_wait_for_finalize(void);
