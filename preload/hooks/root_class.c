#include "preload/hooks/root_class.h"

#include "preload/base/lock.h"
#include "preload/model/heap_objects.h"

static struct followed_class {
    const struct opal_class *descriptor;
    uint32_t name; /* text; the descriptor goes when its component is unloaded */
    UT_hash_handle hh;
} * followed_classes;

/* An object at the start of a block that is fresh from malloc has been allocated, perhaps with data
 * behind it. Any other lies within something else, and nobody has to free it. */
static void construct_any(void *object)
{
    if (this_thread.last_block != ~(uintptr_t)object || !shim.is_on || shim.phase != PHASE_RUNNING)
        return;
    const struct opal_class *descriptor = layout_class_of(object);
    const struct followed_class *followed;
    size_t size = this_thread.last_block_size;
    this_thread.last_block = 0;
    lock_acquire();
    HASH_FIND_PTR(followed_classes, &descriptor, followed);
    if (followed && size <= UINT32_MAX)
        heap_objects_add(object, followed->name, (uint32_t)size);
    lock_release();
}

static void destruct_any(void *object)
{
    if (!shim.is_on || !heap_objects_may_have(object))
        return;
    lock_acquire();
    heap_objects_remove(object);
    lock_release();
}

void root_class_hook(struct opal_class *class, bool follows_objects)
{
    struct opal_class *root = class;
    struct followed_class *followed;

    while (root->parent)
        root = root->parent;
    if (!root->construct && !root->destruct) {
        root->construct = construct_any;
        root->destruct = destruct_any;
    }
    /* An unloaded component's class may have had this address. */
    HASH_FIND_PTR(followed_classes, &class, followed);
    if (followed)
        HASH_DELETE(hh, followed_classes, followed);
    if (!follows_objects)
        return;
    followed = arena_alloc(sizeof *followed);
    followed->descriptor = class;
    followed->name = ledger_add_text(class->name);
    HASH_ADD_PTR(followed_classes, descriptor, followed);
}
