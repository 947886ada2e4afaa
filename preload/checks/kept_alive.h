/* Finds the communicators that the program has freed, but that a request or a matched message keeps
 * alive. */
#pragma once

/* Records them. Call it when nothing more can complete: after the last barrier of MPI_Finalize, or
 * when the context ids have run out. Each communicator is recorded once. */
void kept_alive_record(void);
