#include "preload/interception.h"

#include "preload/guard.h"
#include "preload/handles.h"
#include "preload/symbols.h"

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

    interception->serial = __atomic_load_n(&ledger->serial, __ATOMIC_RELAXED) + 1;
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
    enum {
        NAMED = 0,
        F90_REAL = 14,
        F90_INTEGER = 16
    };
    int unused;
    int kind = NAMED;

    PMPI_Type_get_envelope(datatype, &unused, &unused, &unused, &kind);
    return kind == NAMED || (kind >= F90_REAL && kind <= F90_INTEGER);
}

static void give(const struct interception *interception, const void *variable)
{
    const struct call_spec *spec = interception->spec;
    void *value = handle_in(spec->class, variable);
    bool may_exist = spec->traits & (GIVES_TWO | GIVES_PARTS);

    if (may_exist && is_predefined_datatype(value))
        return;
    guard_enter();
    ledger->serial++;
    handle_give_plain(spec->class, value,
                      &(struct grant){spec, may_exist ? ledger->serial : interception->serial,
                                      variable, interception->caller});
    guard_leave();
}

static void give_results(const struct interception *interception)
{
    const struct call_spec *spec = interception->spec;
    void *const *arguments = interception->arguments;
    int count = spec->traits & GIVES_PARTS ? count_parts(arguments[spec->input]) : 1;

    for (int index = 0; index < count; index++)
        give(interception, (void *const *)arguments[spec->handle] + index);
    if (spec->traits & GIVES_TWO)
        give(interception, arguments[spec->handle + 1]);
}

void handle_call_end(const struct interception *interception, int result)
{
    const struct call_spec *spec = interception->spec;

    if (result != 0)
        return;
    if (spec->role == ROLE_MAKES) {
        give_results(interception);
        return;
    }
    guard_enter();
    struct object *object = object_find(spec->class, interception->handle);
    if (object)
        handle_take_back_plain(object, interception->arguments[spec->handle]);
    guard_leave();
}
