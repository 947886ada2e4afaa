#include "preload/hooks/objects/root_class.h"

#include "preload/base/lock.h"
#include "preload/model/heap_objects.h"

static struct known_class {
    const struct opal_class *descriptor;
    unsigned name_hash;
    /* Text, from its first object on. The descriptor goes when its component is unloaded. */
    uint32_t name;
    bool is_followed;
    UT_hash_handle hh;
} * known_classes;

/* Each creation looks dozens of objects up, so a small cache stands before the table. */
static struct known_class *find_class(const struct opal_class *descriptor)
{
    static struct known_class *recent[256];
    struct known_class **known = &recent[(uintptr_t)descriptor * GOLDEN_MULTIPLIER >> 56];

    if (!*known || (*known)->descriptor != descriptor)
        HASH_FIND_PTR(known_classes, &descriptor, *known);
    return *known;
}

/* An object at the start of a block that is fresh from malloc has been allocated, perhaps with data
 * behind it. Any other lies within something else, and nobody has to free it. */
static void construct_any(void *object)
{
    if (this_thread.last_block != ~(uintptr_t)object || !shim.is_on || shim.phase != PHASE_RUNNING)
        return;
    const struct opal_class *descriptor = layout_class_of(object);
    size_t size = this_thread.last_block_size;
    this_thread.last_block = 0;
    lock_acquire();
    struct known_class *known = find_class(descriptor);
    if (known && known->is_followed && size <= UINT32_MAX) {
        known->name = known->name ? known->name : ledger_add_text(descriptor->name);
        heap_objects_add(object, known->name, (uint32_t)size);
    }
    lock_release();
}

static void destruct_any(void *object)
{
    if (!shim.is_on || !heap_objects_have(object))
        return;
    lock_acquire();
    heap_objects_remove(object);
    lock_release();
}

void root_class_hook(struct opal_class *class, bool follows_objects)
{
    struct opal_class *root = class;
    struct known_class *known;
    unsigned name_hash;

    while (root->parent)
        root = root->parent;
    if (!root->construct && !root->destruct) {
        root->construct = construct_any;
        root->destruct = destruct_any;
    }
    HASH_FIND_PTR(known_classes, &class, known);
    if (!known) {
        known = arena_alloc(sizeof *known);
        known->descriptor = class;
        HASH_ADD_PTR(known_classes, descriptor, known);
    }
    /* Each start of MPI initialises the classes again, and one may be where an unloaded one was. */
    HASH_VALUE(class->name, strlen(class->name), name_hash);
    known->name = known->name_hash == name_hash ? known->name : 0;
    known->name_hash = name_hash;
    known->is_followed = follows_objects;
}
