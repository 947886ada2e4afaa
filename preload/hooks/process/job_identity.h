/* Tells the command which launch a process belongs to, and what it ran. */
#pragma once

/* Fills those fields of the ledger's header that are known when MPI starts. */
void job_identity_record(void);
