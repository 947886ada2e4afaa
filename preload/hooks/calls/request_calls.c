#include "preload/hooks/calls/request_calls.h"

#include <errno.h>

#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/faults/nonblocking.h"
#include "preload/model/handles.h"
#include "preload/model/requests.h"
#include "preload/ompi/layout.h"

/* The completion that this thread is inside. If an exception from a callback leaves the wrapper,
 * `completion` dangles. It is therefore used only when an error is reported under the name in
 * `function`, which shows that this function is running and has set the pointer. */
static _Thread_local struct {
    const char *function;
    struct completion *completion;
} running_completion;

__attribute__((flatten)) void request_made(const struct call_spec *spec, void *const *variable)
{
    /* A call with nothing to do, such as MPI_Buffer_iflush, may give MPI_REQUEST_NULL. */
    if (!variable || *variable == layout_null_request())
        return;
    lock_acquire();
    handle_acquire_untracked(
        CLASS_REQUEST, *variable,
        &(struct acquisition){spec, ++ledger.header->serial, variable, stack_capture()});
    lock_release();
}

void completion_begin(struct completion *completion, const char *function, void *const *variables,
                      int count)
{
    completion->variables = variables;
    completion->count = variables && count > 0 ? (size_t)count : 0;
    completion->before = completion->count > COUNT_OF(completion->inline_requests)
                             ? real_heap.malloc(completion->count * sizeof(void *))
                             : completion->inline_requests;
    if (!completion->before) {
        __atomic_or_fetch(&ledger.header->flags, LEDGER_INCOMPLETE, __ATOMIC_RELAXED);
        ledger.header->write_error = ENOMEM;
        completion->count = 0;
    }
    for (size_t index = 0; index < completion->count; index++)
        completion->before[index] = variables[index];
    running_completion.function = function;
    running_completion.completion = completion;
}

static void release(struct object *request, const void *variable)
{
    if (!request || !handle_release(request, variable) || request->holder_counts[HOLDER_HANDLES])
        return;
    __atomic_store_n(&request->record->type, RECORD_FREE, __ATOMIC_RELEASE);
    request->record->flags = FLAG_DEAD;
    if (request->is_nonblocking)
        nonblocking_complete(request->record->serial);
    object_unpin(object_pin(request));
}

__attribute__((flatten)) void completion_end(struct completion *completion)
{
    running_completion.function = NULL;
    for (size_t index = 0; shim.is_on && index < completion->count; index++) {
        void *const *variable = &completion->variables[index];
        if (*variable == completion->before[index])
            continue;
        lock_acquire();
        release(request_held(completion->before[index]), variable);
        lock_release();
    }
    if (completion->before != completion->inline_requests)
        real_free(completion->before);
}

void request_abandoning(void *const *variable)
{
    lock_acquire();
    struct object *request = variable ? request_held(*variable) : NULL;
    if (request)
        request->is_abandoned = true;
    lock_release();
}

void completion_fail_early(const char *function, int error)
{
    struct completion *completion = running_completion.completion;

    if (!running_completion.function || strcmp(running_completion.function, function) != 0)
        return;
    lock_acquire();
    nonblocking_fail(completion->count == 1 ? request_held(completion->before[0]) : NULL, error);
    lock_release();
    completion_end(completion);
    completion->count = 0;
    completion->before = completion->inline_requests;
}
