/* Records how the process ends, if it is not by a signal. Call these without the lock. */
#pragma once

void ending_start(void);

/* The program has called MPI_Abort in this thread. */
void ending_note_abort(void);

/* The program is setting this error handler on an object. */
void ending_note_handler(const void *handler);

/* Open MPI is about to end the job. `call` and `error` are those that the running `handler` was
 * given; all are NULL or 0 if none is running. */
void ending_record_abort(const void *handler, const char *call, int error, int status);

/* For _exit, which skips the handlers that see every other exit. */
void ending_record_exit(int status);
