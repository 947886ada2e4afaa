/* What the shim offers to the audit's workload. Without the shim, these are NULL. */
#pragma once

#include <stdbool.h>

#define OFFERED_BY_SHIM __attribute__((weak, visibility("default")))

/* In a fork server, only the children come back from this. */
OFFERED_BY_SHIM void commfault_fork_here(void);

/* While faults are held, no visit of a site counts. */
OFFERED_BY_SHIM void commfault_hold_faults(bool holds);

/* The workload will not free this communicator, so as to test what MPI_Finalize does with it. */
OFFERED_BY_SHIM void commfault_leave_to_finalize(const void *communicator);

/* A call has returned this error with no fault of its own, after an earlier call had one. */
OFFERED_BY_SHIM void commfault_note_failed_retry(int error);

/* The workload is about to repeat its call WORKLOAD_CALLS_IN_ROUND times. */
OFFERED_BY_SHIM void commfault_begin_round(void);
