#include "preload/hooks/objects/root_class.h"

#include "inject/decide.h"
#include "preload/base/lock.h"
#include "preload/checks/refcount_history.h"
#include "preload/model/heap_objects.h"

struct known_class {
    struct word_entry descriptor;
    uint64_t name_hash;
    /* Text, from its first object on. The descriptor goes when its component is unloaded. */
    uint32_t name;
    bool is_followed;
};

static struct word_table known_classes;

/* An object at the start of a block that is fresh from malloc has been allocated, perhaps with data
 * behind it. Any other lies within something else, and nobody has to free it. */
__attribute__((flatten)) static void construct_any(void *object)
{
    if (this_thread.last_block != ~(uintptr_t)object || !shim.is_on || shim.phase != PHASE_RUNNING)
        return;
    const struct opal_class *descriptor = layout_class_of(object);
    size_t size = this_thread.last_block_size;
    this_thread.last_block = 0;
    lock_acquire();
    struct known_class *known = word_table_find(&known_classes, (uintptr_t)descriptor);
    if (known && known->is_followed && size <= UINT32_MAX) {
        known->name = known->name ? known->name : ledger_add_text(descriptor->name);
        heap_objects_add(object, known->name, (uint32_t)size);
        if (shim.sites_are_on)
            history_watch_if_of_class(object, descriptor->name);
    } else if (shim.follows_blocks) {
        heap_objects_remove(object); /* it is no plain block after all */
    }
    lock_release();
}

__attribute__((flatten)) static void destruct_any(void *object)
{
    if (!shim.is_on || !heap_objects_have(object))
        return;
    lock_acquire();
    if (shim.sites_are_on)
        history_stop_watching(object);
    heap_objects_remove(object);
    lock_release();
}

void root_class_hook(struct opal_class *class, bool follows_objects)
{
    struct opal_class *root = class;
    struct known_class *known = word_table_get(&known_classes, (uintptr_t) class, sizeof *known);
    uint64_t name_hash = mix_text(0, class->name);

    while (root->parent)
        root = root->parent;
    if (!root->construct && !root->destruct) {
        root->construct = construct_any;
        root->destruct = destruct_any;
    }
    /* Each start of MPI initialises the classes again, and one may be where an unloaded one was. */
    known->name = known->name_hash == name_hash ? known->name : 0;
    known->name_hash = name_hash;
    known->is_followed = follows_objects;
}
