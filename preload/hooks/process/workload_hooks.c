/* The shim's side of common/workload_interface.h. */
#include "common/workload_interface.h"
#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/hooks/process/lifecycle.h"

void commfault_fork_here(void)
{
    lifecycle_serve_forks();
}

void commfault_hold_faults(bool holds)
{
    shim.runs_workload = true;
    faults_hold(holds);
}

void commfault_leave_to_finalize(const void *communicator)
{
    if (!shim.is_on)
        return;
    lock_acquire();
    const struct object *object = object_find_exact(CLASS_COMMUNICATOR, communicator);
    if (object)
        object->record->flags |= FLAG_EXCUSED;
    lock_release();
}
