/* A reproducer has its own, empty version of this, in reproducer/parts.c. */
#include "audit_workload/cases/cases.h"
#include "common/workload_interface.h"

void leave_to_finalize(MPI_Comm communicator)
{
    if (commfault_leave_to_finalize)
        commfault_leave_to_finalize(communicator);
}
