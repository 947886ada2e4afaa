#include "preload/checks/deaths.h"

#include "preload/checks/refcount_history.h"
#include "preload/model/active_calls.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_DEATHS = 4096
};

static void record_death(const struct object *dying, const struct object *held, uint32_t stack)
{
    static unsigned death_count;
    const struct active_call *program_call = current_program_call();

    if (death_count == MAX_DEATHS) {
        ledger.header->flags |= LEDGER_TOO_MANY_DEATHS;
        return;
    }
    death_count++;
    ledger_add_event(RECORD_DEATH,
                     &(struct ledger_event){
                         .kind = dying->record->kind,
                         .stack = stack,
                         .serial = program_call ? program_call->serial : ledger.header->serial,
                         .death = {dying->record->serial, dying->record->object.ordinal,
                                   held ? object_class(held) : CLASS_NONE,
                                   held ? held->record->object.ordinal : 0}});
}

void deaths_record_after_fault(const struct object *communicator)
{
    struct field fields[MAX_FIELDS];
    size_t count = layout_fields(CLASS_COMMUNICATOR, object_address(communicator), fields);
    const struct object *local = NULL;

    for (size_t index = 0; index < count; index++) {
        if (fields[index].class == CLASS_COMMUNICATOR)
            local = object_find_exact(CLASS_COMMUNICATOR, fields[index].value);
    }
    record_death(communicator, local && object_is_readable(local) ? local : NULL,
                 stack_capture()->slot);
}

void deaths_record_if_holder_of_watched(const struct object *holder, object_hook *destructor)
{
    for (unsigned edge = 0; destructor && edge < EDGE_STRONG_COUNT; edge++) {
        uint32_t held = holder->record->object.edges[edge];
        if (held && history_is_watching(object_address(object_at(held)))) {
            record_death(holder, object_at(held), stack_capture_entering(destructor));
            return;
        }
    }
}

void deaths_record_if_late(const struct object *object, uint32_t stack)
{
    const struct ledger_event *birth = object->record;
    bool has_context_id = birth->kind == CLASS_COMMUNICATOR || birth->kind == CLASS_WINDOW ||
                          birth->kind == CLASS_FILE;

    if (shim.phase == PHASE_FINALIZING && has_context_id && birth->serial < shim.finalize_serial &&
        (birth->flags & (FLAG_HAS_HANDLE | FLAG_INTERNAL)) == FLAG_HAS_HANDLE)
        ledger_add_event(RECORD_LATE_FREE, &(struct ledger_event){.kind = birth->kind,
                                                                  .call = birth->call,
                                                                  .stack = birth->stack,
                                                                  .serial = birth->serial,
                                                                  .late_free.stack = stack});
}
