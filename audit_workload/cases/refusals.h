/* Parents on which a step fails for real, as it does for users. */
#pragma once

#include "audit_workload/cases/newer_mpi.h"

/* Lowers the PML's highest context id to those that are in use. Making 65,532 communicators instead
 * would take seconds in each scenario. */
void use_up_context_ids(void);
void restore_context_ids(void);

/* Each adds three attributes, of which the callback of the middle one refuses. A delete callback
 * does so only once, so that the communicator can still be freed. */
void refuse_copying(MPI_Comm communicator);
void refuse_deleting(MPI_Comm communicator);
