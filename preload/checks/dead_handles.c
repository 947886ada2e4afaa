#include "preload/checks/dead_handles.h"

#include <unistd.h>

#include "preload/base/lock.h"
#include "preload/checks/misuses.h"
#include "preload/model/handles.h"
#include "preload/ompi/constants.h"
#include "preload/ompi/retain_rules.h"

struct check {
    const struct call_spec *spec;
    bool is_too_late; /* a handle was used after MPI_Finalize */
};

static void check_after_finalize(struct check *check, enum object_class class, const void *handle)
{
    if (retain_rules_of(class)->outlives_finalize &&
        ledger.header->classes_seen & 1U << CLASS_SESSION)
        return;
    struct object *object = object_find_exact(class, handle);
    if (!object)
        object = object_find_unlisted(class, handle);
    if (!object || object->holder_counts[HOLDER_HANDLES] == 0 ||
        object_has(object, FLAG_PREDEFINED))
        return;
    misuse_record(object, MISUSE_FINALIZED, (struct use){check->spec, .is_by_program = true});
    check->is_too_late = true;
    /* Open MPI will end the process instead. The mistake is the late free, and not a leak. */
    if (check->spec->role == ROLE_FREES) {
        handle_release(object, NULL);
        object->holder_counts[HOLDER_LIBRARY]++;
        object->record->flags |= FLAG_INITIAL;
    }
}

static void check_handle(struct check *check, enum object_class class, const void *handle)
{
    if (shim.phase == PHASE_FINALIZED)
        check_after_finalize(check, class, handle);
    struct object *object = handle_may_be_dead(handle) ? object_find_exact(class, handle) : NULL;
    if (!object || !object->is_dead_handle || object->was_misused)
        return;
    const struct stack *stack = stack_capture();
    struct use use = {check->spec, .is_by_program = !stack->called_by_mpi};
    if (class_is_counted(class) && object_has(object, FLAG_DEAD)) {
        misuse_record(object, MISUSE_DESTROYED, use);
    } else if (check->spec->role != ROLE_FREES) {
        /* Open MPI and the callbacks that it runs may still use an object that has no handle. */
        if (!stack->has_mpi_frame)
            misuse_record(object, MISUSE_FREED, use);
    } else if (use.is_by_program && !class_is_counted(class)) {
        /* Where counts are checked, this shows as an over-release. */
        misuse_record(object, MISUSE_FREED, use);
    }
}

static void check_values(struct check *check, void *const *arguments)
{
    const struct call_spec *spec = check->spec;
    bool skips_datatype = spec->types[0] == '.' && arguments[0] == (void *)OMPI_IN_PLACE;

    for (int index = 0; spec->types[index]; index++) {
        enum object_class class = class_of_letter(spec->types[index]);
        if (class == CLASS_DATATYPE && skips_datatype &&
            strrchr(spec->types, 'd') != spec->types + index)
            continue;
        if (class && (index == spec->input || !(spec->traits & MAY_IGNORE_HANDLES)))
            check_handle(check, class, arguments[index]);
    }
}

static void check_pointers(struct check *check, void *const *arguments)
{
    const struct call_spec *spec = check->spec;
    int count = spec->traits & INPUT_IS_ARRAY ? integer_argument(arguments[0])
                                              : !!(spec->traits & INPUT_IS_POINTER);

    for (int index = 0; index < count && arguments[spec->input]; index++)
        check_handle(check, CLASS_DATATYPE, ((void *const *)arguments[spec->input])[index]);
    if (spec->role == ROLE_FREES && !(spec->traits & ENDS_MPI && shim.phase == PHASE_FINALIZING))
        check_handle(check, spec->class, handle_to_free(spec, arguments));
    if (spec->traits & RECEIVES_MESSAGE) {
        struct object *message =
            object_find(CLASS_MESSAGE, handle_in(CLASS_MESSAGE, arguments[spec->input]));
        if (message)
            handle_release_untracked(message, arguments[spec->input]);
    }
}

void dead_handles_check(const struct call_spec *spec, void *const *arguments)
{
    enum {
        GRACE_US = 300000
    };
    struct check check = {spec};

    lock_acquire();
    check_values(&check, arguments);
    check_pointers(&check, arguments);
    lock_release();
    /* The launcher kills the other ranks when this one ends, so give them time to get here too. */
    if (check.is_too_late && ledger.header->size > 1)
        usleep(GRACE_US);
}
