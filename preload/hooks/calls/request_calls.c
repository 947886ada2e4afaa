#include "preload/hooks/calls/request_calls.h"

#include <errno.h>

#include "preload/checks/kept_alive.h"
#include "preload/faults/nonblocking.h"
#include "preload/ompi/layout.h"

_Thread_local struct running_completion running_completion;

__attribute__((flatten)) void request_made(const struct call_spec *spec, void *const *variable,
                                           const void *caller)
{
    /* A call with nothing to do, such as MPI_Buffer_iflush, may give MPI_REQUEST_NULL. */
    if (!variable || *variable == layout_null_request())
        return;
    lock_acquire();
    ledger.header->serial++;
    if (!request_cache_acquire(spec, variable, caller))
        handle_acquire_untracked(
            CLASS_REQUEST, *variable,
            &(struct acquisition){spec, ledger.header->serial, variable, caller});
    lock_release();
}

__attribute__((noinline)) void completion_allocate(struct completion *completion)
{
    completion->before = real_malloc(completion->count * sizeof(void *));
    if (completion->before)
        return;
    __atomic_or_fetch(&ledger.header->flags, LEDGER_INCOMPLETE, __ATOMIC_RELAXED);
    ledger.header->write_error = ENOMEM;
    completion->count = 0;
}

__attribute__((noinline)) void request_release_from_table(const void *request, const void *variable)
{
    struct object *object = object_find(CLASS_REQUEST, request);

    if (!object)
        return;
    uint64_t creation_serial = object->is_nonblocking ? object->record->serial : 0;
    if (handle_release_untracked(object, variable) && creation_serial)
        nonblocking_complete(creation_serial);
}

void request_abandoning(void *const *variable)
{
    lock_acquire();
    if (variable)
        kept_alive_note_abandoned(*variable);
    lock_release();
}

void completion_fail_early(const char *function, int error)
{
    struct completion *completion = running_completion.completion;

    if (!running_completion.function || strcmp(running_completion.function, function) != 0)
        return;
    lock_acquire();
    nonblocking_fail_faulted(error);
    lock_release();
    completion_end(completion);
    completion->count = 0;
    completion->before = completion->inline_requests;
}
