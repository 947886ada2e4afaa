#include "preload/checks/global_holders.h"

#include "preload/checks/pointer_search.h"
#include "preload/checks/refcount_check.h"

/* After a failure, a global may still point at a communicator that nobody will free. */
static bool lacks_holder(const struct object *object)
{
    return object_class(object) == CLASS_COMMUNICATOR && object_is_readable(object) &&
           !object_has(object, FLAG_INITIAL | FLAG_FAULTED) && !object->release_stack &&
           !object->holder_counts[HOLDER_HANDLES] && !object->holder_counts[HOLDER_COMMUNICATORS] &&
           !object->holder_counts[HOLDER_OTHERS];
}

static bool adopt(const struct pointer_search *search, const void *word)
{
    struct object *object = object_find(CLASS_COMMUNICATOR, word);

    (void)search;
    if (object && lacks_holder(object)) {
        object->record->flags |= FLAG_INITIAL;
        refcount_withdraw_surpluses(object);
        object->is_frozen = true;
    }
    return false;
}

void global_holders_find(void)
{
    bool is_needed = false;

    EACH_OBJECT (object)
        is_needed |= lacks_holder(object);
    if (is_needed)
        pointer_search_run((struct pointer_search){.see = adopt}, pointer_search_from_mpi_globals);
}
