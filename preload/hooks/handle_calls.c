#include "preload/hooks/handle_calls.h"

#include "preload/base/lock.h"
#include "preload/base/symbols.h"
#include "preload/model/handles.h"
#include "preload/ompi/constants.h"

static void *handle_in(enum object_class class, const void *variable)
{
    if (!variable)
        return NULL;
    return class == CLASS_KEYVAL ? (void *)(uintptr_t) * (const unsigned *)variable
                                 : *(void *const *)variable;
}

void handle_call_begin(struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    interception->serial = __atomic_load_n(&ledger.header->serial, __ATOMIC_RELAXED) + 1;
    if (spec->role == ROLE_FREES)
        interception->handle = handle_in(spec->class, interception->arguments[spec->handle]);
}

static int PMPI_Type_get_envelope(void *type, int *integers, int *addresses, int *types, int *kind)
{
    return NEXT(PMPI_Type_get_envelope)(type, integers, addresses, types, kind);
}

static int count_parts(void *datatype)
{
    int unused;
    int parts = 0;

    PMPI_Type_get_envelope(datatype, &unused, &unused, &parts, &unused);
    return parts;
}

/* Named datatypes and those of MPI_Type_create_f90_* must not be freed. */
static bool is_predefined_datatype(void *datatype)
{
    int unused;
    int kind = MPI_COMBINER_NAMED;

    PMPI_Type_get_envelope(datatype, &unused, &unused, &unused, &kind);
    return kind == MPI_COMBINER_NAMED ||
           (kind >= MPI_COMBINER_F90_REAL && kind <= MPI_COMBINER_F90_INTEGER);
}

static void acquire_result(const struct interception *interception, const void *variable)
{
    const struct call_spec *spec = interception->spec;
    void *value = handle_in(spec->class, variable);
    bool may_exist = spec->traits & (RETURNS_TWO | RETURNS_PARTS);

    if (may_exist && is_predefined_datatype(value))
        return;
    lock_acquire();
    ledger.header->serial++;
    handle_acquire_untracked(
        spec->class, value,
        &(struct acquisition){spec, may_exist ? ledger.header->serial : interception->serial,
                              variable, interception->caller});
    lock_release();
}

static void acquire_results(const struct interception *interception)
{
    const struct call_spec *spec = interception->spec;
    void *const *arguments = interception->arguments;
    int count = spec->traits & RETURNS_PARTS ? count_parts(arguments[spec->input]) : 1;

    for (int index = 0; index < count; index++)
        acquire_result(interception, (void *const *)arguments[spec->handle] + index);
    if (spec->traits & RETURNS_TWO)
        acquire_result(interception, arguments[spec->handle + 1]);
}

void handle_call_end(const struct interception *interception, int result)
{
    const struct call_spec *spec = interception->spec;

    if (result != 0)
        return;
    if (spec->role == ROLE_MAKES) {
        acquire_results(interception);
        return;
    }
    lock_acquire();
    struct object *object = object_find(spec->class, interception->handle);
    if (object)
        handle_release_untracked(object, interception->arguments[spec->handle]);
    lock_release();
}
