#include "preload/hooks/calls/handle_calls.h"

#include "preload/base/lock.h"
#include "preload/loader/symbols.h"
#include "preload/model/handles.h"
#include "preload/model/holders.h"
#include "preload/ompi/classes.h"
#include "preload/ompi/constants.h"
#include "preload/ompi/layout.h"

void handle_call_begin(struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    interception->serial = __atomic_load_n(&ledger.header->serial, __ATOMIC_RELAXED) + 1;
    if (spec->role != ROLE_FREES)
        return;
    /* By the end of the call, the address may belong to another thread's new object. */
    lock_acquire();
    interception->object =
        object_pin(object_find(spec->class, handle_to_free(spec, interception->arguments)));
    if (interception->object && !class_has_hooked_destructor(spec->class) &&
        interception->object->holder_counts[HOLDER_HANDLES] == 1)
        object_unlist(interception->object);
    lock_release();
}

int PMPI_Type_get_envelope(void *type, int *integers, int *addresses, int *types, int *kind);
int PMPI_Type_get_envelope_c(void *type, int64_t *integers, int64_t *addresses, int64_t *counts,
                             int64_t *types, int *kind);

struct envelope {
    int64_t parts;
    int kind;
};

/* The older form is an error on a datatype that has large counts. */
static struct envelope envelope_of(void *datatype)
{
    __typeof__(PMPI_Type_get_envelope_c) *large_form = NEXT_IF_ANY(PMPI_Type_get_envelope_c);
    struct envelope envelope = {0, MPI_COMBINER_NAMED};
    int64_t unused;
    int parts = 0;

    if (large_form) {
        large_form(datatype, &unused, &unused, &unused, &envelope.parts, &envelope.kind);
    } else {
        NEXT(PMPI_Type_get_envelope)(datatype, &(int){0}, &(int){0}, &parts, &envelope.kind);
        envelope.parts = parts;
    }
    return envelope;
}

/* Named datatypes and those of MPI_Type_create_f90_* must not be freed. */
static bool is_predefined_datatype(void *datatype)
{
    int kind = envelope_of(datatype).kind;

    return kind == MPI_COMBINER_NAMED ||
           (kind >= MPI_COMBINER_F90_REAL && kind <= MPI_COMBINER_F90_INTEGER);
}

static void acquire_result(const struct interception *interception, const void *variable)
{
    const struct call_spec *spec = interception->spec;
    void *value = handle_in(spec->class, variable);
    bool may_exist = spec->traits & (RETURNS_TWO | RETURNS_PARTS);

    if ((may_exist && is_predefined_datatype(value)) || (spec->class != CLASS_KEYVAL && !value) ||
        layout_is_predefined_result(value))
        return;
    lock_acquire();
    ledger.header->serial++;
    struct object *object = handle_acquire_untracked(
        spec->class, value,
        &(struct acquisition){spec, may_exist ? ledger.header->serial : interception->serial,
                              variable, stack_capture()});
    if (object && spec->class == CLASS_MESSAGE)
        holders_set_possible_owner(
            object, EDGE_PARENT,
            object_find_exact(CLASS_COMMUNICATOR, interception->arguments[spec->input]));
    lock_release();
}

static void acquire_results(const struct interception *interception)
{
    const struct call_spec *spec = interception->spec;
    void *const *arguments = interception->arguments;
    int64_t count = spec->traits & RETURNS_PARTS ? envelope_of(arguments[spec->input]).parts : 1;

    if (spec->traits & ONLY_IF_FLAG && !*(const int *)arguments[spec->handle - 1])
        return;
    for (int64_t index = 0; index < count; index++)
        acquire_result(interception, (void *const *)arguments[spec->handle] + index);
    if (spec->traits & RETURNS_TWO)
        acquire_result(interception, arguments[spec->handle + 1]);
}

static void release(const struct interception *interception)
{
    struct object *object = interception->object;

    if (!handle_release_untracked(object, interception->arguments[interception->spec->handle]) &&
        object_has(object, FLAG_DEAD))
        return;
    if (class_has_hooked_destructor(object_class(object))) {
        const struct stack *stack = stack_capture();
        object->was_freed_by_mpi |= stack->called_by_mpi;
        handles_note_last_release(object, stack);
    }
}

void handle_call_end(const struct interception *interception, int result)
{
    struct object *object = interception->object;

    if (result == 0 && interception->spec->role == ROLE_MAKES)
        acquire_results(interception);
    if (!object)
        return;
    lock_acquire();
    if (result == 0)
        release(interception);
    else if (!object->is_listed && !object->is_destroyed && !object_has(object, FLAG_DEAD))
        object_list(object, object_address(object));
    object_unpin(object);
    lock_release();
}
