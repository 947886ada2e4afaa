/* Finds the communicators that the program has freed, but that a request or a matched message keeps
 * alive. */
#pragma once

/* Remembers where the request was made, since it may stay pending after the program has freed it.
 */
void kept_alive_note_abandoned(const void *request);

/* Records them. Call it when nothing more can complete: after the last barrier of MPI_Finalize, or
 * when the context ids have run out. Each communicator is recorded once. */
void kept_alive_record(void);
