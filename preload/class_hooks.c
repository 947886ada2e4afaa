/* Swaps the constructors and destructors of Open MPI's classes for ones that tell the tracker.
 * Every class passes through opal_class_initialize before its first use, even a private one of a
 * component, so that is where they are recognised, by name. */
#include <string.h>

#include "preload/guard.h"
#include "preload/pending_requests.h"
#include "preload/symbols.h"
#include "preload/tracker.h"

/* clang-format off */
#define HOOKED_CLASSES(X)                                                                          \
    X(ompi_communicator_t, COMMUNICATOR)                                                           \
    X(ompi_group_t, GROUP)                                                                         \
    X(mca_topo_base_module_t, TOPOLOGY)                                                            \
    X(mca_topo_base_comm_cart_2_2_0_t, TOPOLOGY)                                                   \
    X(mca_topo_base_comm_graph_2_2_0_t, TOPOLOGY)                                                  \
    X(mca_topo_base_comm_dist_graph_2_2_0_t, TOPOLOGY)                                             \
    X(ompi_proc_t, PROC)                                                                           \
    X(ompi_errhandler_t, ERRHANDLER)                                                               \
    X(ompi_win_t, WINDOW)                                                                          \
    X(ompi_file_t, FILE)                                                                           \
    X(ompi_instance_t, SESSION)                                                                    \
    X(mca_pml_ob1_comm_proc_t, PEER)                                                               \
    X(mca_bml_base_endpoint_t, CONTACT)                                                            \
    X(mca_btl_tcp_proc_t, CONTACT)                                                                 \
    X(mca_pml_base_request_t, REQUEST)                                                             \
    X(mca_pml_cm_request_t, REQUEST)                                                               \
    X(mca_part_persist_request_t, REQUEST)
/* clang-format on */

struct real_hooks {
    object_hook *construct;
    object_hook *destruct;
};

/* Probes construct a request on the stack, and never destruct it. */
static bool is_on_stack(const void *object)
{
    enum {
        NEARBY = 1 << 16
    };

    return (uintptr_t)object - (uintptr_t)__builtin_frame_address(0) < NEARBY;
}

static void construct(enum object_class class, const struct real_hooks *real, void *object)
{
    if (real->construct)
        real->construct(object);
    if (shim_is_on && class != CLASS_REQUEST) {
        tracker_birth(class, object);
    } else if (shim_is_on && !is_on_stack(object)) {
        guard_enter();
        pending_requests_add(object);
        guard_leave();
    }
}

static void destruct(enum object_class class, const struct real_hooks *real, void *object)
{
    if (shim_is_on && class != CLASS_REQUEST) {
        tracker_death(object, real->destruct);
        return;
    }
    if (shim_is_on) {
        guard_enter();
        pending_requests_remove(object);
        guard_leave();
    }
    if (real->destruct)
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
    struct real_hooks *real;
    struct real_hooks ours;
} hooked_classes[] = {
#define DESCRIBE(name, class) {#name, &real_##name, {construct_##name, destruct_##name}},
    HOOKED_CLASSES(DESCRIBE)};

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

EXPORT void opal_class_initialize(struct opal_class *class)
{
    if (shim_is_on) {
        guard_enter();
        for (struct opal_class *ancestor = class; ancestor; ancestor = ancestor->parent)
            hook_class(ancestor);
        guard_leave();
    }
    NEXT(opal_class_initialize)(class);
}
