#include "preload/interception.h"

#include "preload/deferred.h"
#include "preload/guard.h"
#include "preload/handles.h"
#include "preload/heap_hooks.h"
#include "preload/symbols.h"

/* The name vouches for the pointer, which an exception from a callback would leave dangling. */
static _Thread_local struct {
    const char *function;
    struct interception *interception;
} completing;

static void *handle_in(enum object_class class, const void *variable)
{
    if (!variable)
        return NULL;
    return class == CLASS_KEYVAL ? (void *)(uintptr_t) * (const unsigned *)variable
                                 : *(void *const *)variable;
}

static void copy_requests(struct interception *interception)
{
    const struct call_spec *spec = interception->spec;
    void *const *requests = interception->arguments[spec->handle];
    int count = spec->input == NO ? 1 : integer_argument(interception->arguments[spec->input]);

    interception->request_count = requests && count > 0 ? (size_t)count : 0;
    interception->requests = interception->inline_requests;
    if (interception->request_count > INLINE_REQUESTS)
        interception->requests = heap_real_malloc(interception->request_count * sizeof *requests);
    if (!interception->requests) {
        __atomic_or_fetch(&ledger->flags, LEDGER_INCOMPLETE, __ATOMIC_RELAXED);
        interception->request_count = 0;
    }
    for (size_t index = 0; index < interception->request_count; index++)
        interception->requests[index] = requests[index];
    completing.function = spec->name;
    completing.interception = interception;
}

void handle_call_begin(struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    interception->serial = __atomic_load_n(&ledger->serial, __ATOMIC_RELAXED) + 1;
    if (spec->role == ROLE_COMPLETES)
        copy_requests(interception);
    else if (spec->role == ROLE_FREES)
        interception->handle = handle_in(spec->class, interception->arguments[spec->handle]);
}

/* Whatever the result: a request that failed is gone too. Persistent ones keep their handle. */
static void take_back_completed(const struct interception *interception)
{
    void *const *now = interception->arguments[interception->spec->handle];
    bool is_guarded = false;

    completing.function = NULL;
    for (size_t index = 0; index < interception->request_count; index++) {
        void *before = interception->requests[index];
        if (now[index] == before)
            continue;
        if (!is_guarded)
            guard_enter();
        is_guarded = true;
        uint64_t construction = handle_take_back_plain(CLASS_REQUEST, before, &now[index]);
        if (construction)
            deferred_complete(construction);
    }
    if (is_guarded)
        guard_leave();
    if (interception->requests != interception->inline_requests)
        heap_real_free(interception->requests);
}

void handle_call_fail_early(const char *function, int error)
{
    struct interception *interception = completing.interception;

    if (!completing.function || strcmp(completing.function, function) != 0)
        return;
    guard_enter();
    deferred_fail_faulted(error);
    guard_leave();
    take_back_completed(interception);
    interception->request_count = 0;
    interception->requests = interception->inline_requests;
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

    if (spec->role == ROLE_COMPLETES) {
        take_back_completed(interception);
    } else if (result == 0 && spec->role == ROLE_MAKES) {
        give_results(interception);
    } else if (result == 0) {
        guard_enter();
        handle_take_back_plain(spec->class, interception->handle,
                               interception->arguments[spec->handle]);
        guard_leave();
    }
}
