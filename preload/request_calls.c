#include "preload/request_calls.h"

#include "preload/deferred.h"

_Thread_local struct completing completing;

__attribute__((flatten)) void request_made(const struct call_spec *spec, void *const *variable,
                                           const void *caller)
{
    guard_enter();
    ledger->serial++;
    if (variable && !recent_request_give(spec, variable, caller))
        handle_give_plain(CLASS_REQUEST, *variable,
                          &(struct grant){spec, ledger->serial, variable, caller});
    guard_leave();
}

__attribute__((noinline)) void completion_make_room(struct completion *completion)
{
    completion->before = heap_real_malloc(completion->count * sizeof(void *));
    if (completion->before)
        return;
    __atomic_or_fetch(&ledger->flags, LEDGER_INCOMPLETE, __ATOMIC_RELAXED);
    completion->count = 0;
}

__attribute__((noinline)) void request_take_back_from_table(const void *request,
                                                            const void *variable)
{
    struct object *object = object_find(CLASS_REQUEST, request);

    if (!object)
        return;
    uint64_t construction = object->is_deferred ? object->record->serial : 0;
    if (handle_take_back_plain(object, variable) && construction)
        deferred_complete(construction);
}

void completion_fail_early(const char *function, int error)
{
    struct completion *completion = completing.completion;

    if (!completing.function || strcmp(completing.function, function) != 0)
        return;
    guard_enter();
    deferred_fail_faulted(error);
    guard_leave();
    completion_end(completion);
    completion->count = 0;
    completion->before = completion->room;
}
