#include "preload/checks/late_frees.h"

#include "preload/stacks/stacks.h"

void late_frees_note(const struct object *object, const void *caller)
{
    const struct ledger_event *birth = object->record;
    bool has_context_id = birth->kind == CLASS_COMMUNICATOR || birth->kind == CLASS_WINDOW ||
                          birth->kind == CLASS_FILE;

    if (shim.phase == PHASE_FINALIZING && has_context_id && birth->serial < shim.finalize_serial &&
        (birth->flags & (FLAG_HAS_HANDLE | FLAG_INTERNAL)) == FLAG_HAS_HANDLE)
        ledger_add_event(RECORD_LATE_FREE,
                         &(struct ledger_event){.kind = birth->kind,
                                                .call = birth->call,
                                                .stack = birth->stack,
                                                .serial = birth->serial,
                                                .late_free.stack = stack_capture(caller)->slot});
}
