#include "preload/checks/misuses.h"

#include "preload/model/active_calls.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_MISUSES = 1024
};

static void add(struct ledger_event *event, struct use use)
{
    static unsigned count;
    const struct active_call *program_call = current_program_call();
    const struct call_spec *spec = program_call ? program_call->spec : shim.finalizing_call;
    bool is_call_of_its_own = use.spec && use.spec != spec && (use.is_by_program || !spec);

    if (count == MAX_MISUSES) {
        ledger.header->flags |= LEDGER_TOO_MANY_MISUSES;
        return;
    }
    count++;
    ledger.header->serial += is_call_of_its_own;
    event->flags = use.is_by_program ? FLAG_BY_PROGRAM : 0;
    event->call = ledger_call_name(is_call_of_its_own ? use.spec : spec);
    event->stack = use.function ? stack_capture_entering(use.function) : stack_capture()->slot;
    event->serial = program_call ? program_call->serial : ledger.header->serial;
    ledger_add_event(RECORD_MISUSE, event);
}

void misuse_record(struct object *object, enum misuse reason, struct use use)
{
    struct ledger_event event = {.kind = object->record->kind,
                                 .misuse = {object->record->stack, object->release_stack,
                                            object->record->object.ordinal, .reason = reason}};

    if (object->was_misused)
        return;
    object->was_misused = true;
    if (reason == MISUSE_DESTROYED) {
        event.misuse.death_stack = object->death_stack;
        event.misuse.death_serial = object->death_serial;
    } else if (reason == MISUSE_FINALIZED) {
        event.misuse.death_stack = shim.finalize_stack;
        if (object->handles)
            event.misuse.birth_stack = ledger_event(object->handles)->stack;
    }
    add(&event, use);
}

void misuse_record_double_free(uint32_t first_free_stack)
{
    add(&(struct ledger_event){.misuse.death_stack = first_free_stack}, (struct use){0});
}
