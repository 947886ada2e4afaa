/* The `mpi_call` site: a call of the program's returns an error through its error handler, without
 * running. */
#pragma once

/* Call it without the lock, when MPI has started and the rules are known. */
void mpi_call_site_start(void);
