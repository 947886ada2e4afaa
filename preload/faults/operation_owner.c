#include "preload/faults/operation_owner.h"

#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

struct operation_origin operation_origin(void)
{
    const struct active_call *program_call = current_program_call();
    const struct stack *stack = stack_capture();
    struct operation_origin origin = {0};

    for (unsigned index = 0; index < stack->depth; index++) {
        const void *address = stack->addresses[index];
        const struct module *module = module_at(address);
        origin.polling_loops += layout_is_in_progress(address);
        origin.is_in_active_call =
            address == (program_call ? program_call->caller : shim.finalize_caller);
        if (origin.is_in_active_call ||
            !(address_is_in_shim(address) || (module && module->role == MODULE_MPI)))
            break;
    }
    return origin;
}

/* A creation communicates on its parent, and on that one's local communicator. */
static bool communicates_on(const struct object *parent, const struct object *communicator)
{
    struct field fields[MAX_FIELDS];
    size_t count =
        parent && object_class(parent) == CLASS_COMMUNICATOR && object_is_readable(parent)
            ? layout_fields(CLASS_COMMUNICATOR, object_address(parent), fields)
            : 0;

    for (size_t index = 0; index < count; index++) {
        if (fields[index].value == object_address(communicator))
            return true;
    }
    return parent == communicator;
}

bool operation_find_owner(struct operation_origin origin, const struct object *communicator,
                          struct creation *owner)
{
    const struct active_call *call = origin.is_in_active_call ? current_program_call() : NULL;
    const struct nonblocking_creation *creation;
    unsigned candidates = 0;

    if (origin.is_in_active_call && !call) {
        *owner = (struct creation){shim.finalizing_call, shim.finalize_serial};
        return is_finalizing_thread() && !origin.polling_loops;
    }
    /* Of a call's own work, only its creations go through the polling loop. */
    if (call && origin.polling_loops && !call->creations)
        call = NULL;
    DL_FOREACH (origin.polling_loops ? nonblocking_creations() : NULL, creation) {
        if (!communicates_on(creation->parent, communicator))
            continue;
        *owner = (struct creation){creation->spec, creation->serial};
        candidates++;
    }
    if (call && (candidates == 0 || communicates_on(call->subject, communicator))) {
        *owner = (struct creation){call->spec, call->serial};
        candidates++;
    }
    if (candidates > 1)
        ledger.header->flags |= LEDGER_UNOWNED_OPERATIONS;
    return candidates == 1;
}
