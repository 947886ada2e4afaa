/* Tells the command which launch a process belongs to, what it ran, and how it ended. */
#pragma once

/* Fills those fields of the ledger's header that are known when MPI starts. */
void job_identity_record(void);

/* What the process passed to exit, once it has; otherwise 0. */
int job_exit_status(void);
