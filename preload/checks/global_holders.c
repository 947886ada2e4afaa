#include "preload/checks/global_holders.h"

#include "preload/checks/refcount_check.h"
#include "preload/stacks/modules.h"

/* After a failure, a global may still point at a communicator that nobody will free. */
static bool lacks_holder(const struct object *object)
{
    return object_class(object) == CLASS_COMMUNICATOR && object_is_readable(object) &&
           !object_has(object, FLAG_INITIAL | FLAG_FAULTED) && !object->release_stack &&
           !object->holder_counts[HOLDER_HANDLES] && !object->holder_counts[HOLDER_COMMUNICATORS] &&
           !object->holder_counts[HOLDER_OTHERS];
}

static void search(const struct module *module)
{
    for (void *const *word = module->data_start; word + 1 <= module->data_end; word++) {
        struct object *object = *word ? object_find(CLASS_COMMUNICATOR, *word) : NULL;
        if (object && lacks_holder(object)) {
            object->record->flags |= FLAG_INITIAL;
            refcount_withdraw_surpluses(object);
            object->is_frozen = true;
        }
    }
}

void global_holders_find(void)
{
    bool is_needed = false;

    EACH_OBJECT (object)
        is_needed |= lacks_holder(object);
    for (const struct module *module = NULL; is_needed && (module = modules_next(module));) {
        if (module->is_loaded && module->role == MODULE_MPI)
            search(module);
    }
}
