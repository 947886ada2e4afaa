/* The Fortran and C++ bindings make error handlers and keyvals without going through PMPI. */
#include "preload/guard.h"
#include "preload/handles.h"
#include "preload/interception.h"
#include "preload/symbols.h"

static bool is_binding(const void *caller)
{
    const struct module *module = module_of_code(caller);

    return module && module->role == MODULE_BINDING;
}

EXPORT void *ompi_errhandler_create(void *owner_type, void *function, void *language)
{
    static const enum call_id calls[] = {
        CALL_MPI_Comm_create_errhandler, CALL_MPI_Comm_create_errhandler,
        CALL_MPI_Win_create_errhandler, CALL_MPI_File_create_errhandler,
        CALL_MPI_Session_create_errhandler};
    void *errhandler = NEXT(ompi_errhandler_create)(owner_type, function, language);

    if (!shim_is_on)
        return errhandler;
    guard_enter();
    struct object *object = object_find_exact(CLASS_ERRHANDLER, errhandler);
    if (object && is_binding(__builtin_return_address(0))) {
        const struct call_spec *spec =
            &call_specs[calls[(unsigned)integer_argument(owner_type) % COUNT_OF(calls)]];
        object->record->call = ledger_call_name(spec);
        handle_give(object, &(struct grant){.spec = spec, .serial = object->record->serial});
    }
    guard_leave();
    return errhandler;
}

static int give_keyval(int result, const void *owner_type, const unsigned *keyval,
                       const void *caller)
{
    static const enum call_id calls[] = {CALL_MPI_Keyval_create, CALL_MPI_Comm_create_keyval,
                                         CALL_MPI_Type_create_keyval, CALL_MPI_Win_create_keyval};

    if (result != 0 || !shim_is_on)
        return result;
    guard_enter();
    if (is_binding(caller)) {
        enum call_id call = calls[(unsigned)integer_argument(owner_type) % COUNT_OF(calls)];
        handle_give_plain(CLASS_KEYVAL, (void *)(uintptr_t)*keyval,
                          &(struct grant){.spec = &call_specs[call], .serial = ++ledger->serial});
    }
    guard_leave();
    return result;
}

#define KEYVAL_HOOK(name)                                                                          \
    EXPORT int name(void *type, void *a1, void *a2, unsigned *keyval, void *a4, void *a5,          \
                    void *a6)                                                                      \
    {                                                                                              \
        return give_keyval(NEXT(name)(type, a1, a2, keyval, a4, a5, a6), type, keyval,             \
                           __builtin_return_address(0));                                           \
    }
KEYVAL_HOOK(ompi_attr_create_keyval)
KEYVAL_HOOK(ompi_attr_create_keyval_fint)
KEYVAL_HOOK(ompi_attr_create_keyval_aint)
