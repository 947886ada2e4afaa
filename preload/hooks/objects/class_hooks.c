/* Swaps the constructors and destructors of Open MPI's classes for ones that also report each birth
 * and death. Every class, even a component's private one, passes through opal_class_initialize
 * before its first use, so that is where the classes are recognised by name. */
#include <string.h>

#include "preload/base/lock.h"
#include "preload/hooks/objects/births_and_deaths.h"
#include "preload/hooks/objects/root_class.h"
#include "preload/loader/interposition.h"
#include "preload/model/requests.h"
#include "preload/ompi/classes.h"
#include "preload/ompi/functions.h"

struct real_hooks {
    object_hook *construct;
    object_hook *destruct;
};

/* MPI_Probe and its relatives construct a request on the stack and never destruct it, so its
 * address must not be kept. */
static bool is_on_stack(const void *object)
{
    enum {
        NEARBY = 1 << 16
    };

    return (uintptr_t)object - (uintptr_t)__builtin_frame_address(0) < NEARBY;
}

static void note_request(const void *request, bool exists)
{
    if (!shim.is_on || is_on_stack(request))
        return;
    lock_acquire();
    request_set_point_to_point(request, exists);
    lock_release();
}

static void construct(enum object_class class, const struct real_hooks *real, void *object)
{
    if (real->construct)
        real->construct(object);
    if (class == CLASS_REQUEST)
        note_request(object, true);
    else if (shim.is_on && !class_is_handle_only(class))
        object_born(class, object);
}

static void destruct(enum object_class class, const struct real_hooks *real, void *object)
{
    if (class == CLASS_REQUEST)
        note_request(object, false);
    if (shim.is_on && !class_is_handle_only(class))
        object_dying(object, real->destruct);
    else if (shim.is_on && class != CLASS_REQUEST)
        handle_object_dying(class, object, real->destruct);
    else if (real->destruct)
        real->destruct(object);
}

#define DEFINE_HOOKS(name, class)                                                                  \
    static struct real_hooks real_##name;                                                          \
    static void construct_##name(void *object)                                                     \
    {                                                                                              \
        construct(CLASS_##class, &real_##name, object);                                            \
    }                                                                                              \
    static void destruct_##name(void *object)                                                      \
    {                                                                                              \
        destruct(CLASS_##class, &real_##name, object);                                             \
    }
HOOKED_CLASSES(DEFINE_HOOKS)

static const struct {
    const char *name;
    enum object_class class;
    struct real_hooks *real;
    struct real_hooks ours;
} hooked_classes[] = {
#define DESCRIBE(name, class)                                                                      \
    {#name, CLASS_##class, &real_##name, {construct_##name, destruct_##name}},
    HOOKED_CLASSES(DESCRIBE)};

/* Whether the class's objects are in model/objects.h, or are the requests of a free list. */
static bool has_own_table(const struct opal_class *class)
{
    for (size_t index = 0; index < COUNT_OF(hooked_classes); index++) {
        enum object_class ours = hooked_classes[index].class;
        if (!class_has_hooked_destructor(ours) &&
            class_descends_from(class, hooked_classes[index].name))
            return true;
    }
    return false;
}

static void hook_class(struct opal_class *class)
{
    for (size_t index = 0; index < COUNT_OF(hooked_classes); index++) {
        const struct real_hooks *ours = &hooked_classes[index].ours;
        if (strcmp(class->name, hooked_classes[index].name) != 0 ||
            class->construct == ours->construct)
            continue;
        *hooked_classes[index].real = (struct real_hooks){class->construct, class->destruct};
        class->construct = ours->construct;
        class->destruct = ours->destruct;
    }
}

HOOK(opal_class_initialize);
void opal_class_initialize(struct opal_class *class)
{
    /* This may come between the allocation of an object and its constructors. */
    struct thread_state before = this_thread;

    if (shim.is_on) {
        lock_acquire();
        hook_class(class);
        for (struct opal_class *ancestor = class->parent; ancestor; ancestor = ancestor->parent)
            hook_class(ancestor);
        root_class_hook(class, !has_own_table(class) && !class_is_kept_for_good(class->name));
        lock_release();
    }
    this_thread.ignores_blocks = true; /* a class's tables stay for good */
    REAL(opal_class_initialize)(class);
    this_thread.ignores_blocks = before.ignores_blocks;
    this_thread.last_block = before.last_block;
    this_thread.last_block_size = before.last_block_size;
}
