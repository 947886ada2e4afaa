/* The shim's side of common/workload_interface.h. */
#include "common/workload_interface.h"
#include "preload/base/lock.h"
#include "preload/faults/error_returns.h"
#include "preload/faults/faults.h"
#include "preload/hooks/objects/heap_bypass.h"
#include "preload/hooks/objects/heap_hooks.h"
#include "preload/hooks/process/lifecycle.h"

void commfault_fork_here(void)
{
    lifecycle_serve_forks();
}

void commfault_hold_faults(bool holds)
{
    shim.runs_workload = true;
    faults_hold(holds);
    /* So that a replay without a fault follows what the audit's own run has followed. */
    if (shim.is_on && !shim.sites_are_on)
        lifecycle_apply_rules();
    heap_bypass_end();
    heap_hooks_choose();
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

void commfault_note_failed_retry(int error)
{
    if (!shim.is_on)
        return;
    lock_acquire();
    error_returns_note_failed_retry(error);
    lock_release();
}
