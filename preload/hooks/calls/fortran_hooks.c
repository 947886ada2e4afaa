/* Tracks the error handlers and keyvals that the Fortran and C++ bindings make. The bindings call
 * Open MPI's internal functions for these, so the PMPI wrappers do not see them. */
#include "preload/base/lock.h"
#include "preload/loader/interposition.h"
#include "preload/model/handles.h"
#include "preload/ompi/constants.h"
#include "preload/ompi/functions.h"

static bool is_binding(const void *caller)
{
    const struct module *module = module_of_code(caller);

    return module && module->role == MODULE_BINDING;
}

HOOK(ompi_errhandler_create);
void *ompi_errhandler_create(void *owner_type, void *function, void *language, void *a3)
{
    void *errhandler = REAL(ompi_errhandler_create)(owner_type, function, language, a3);

    if (!shim.is_on)
        return errhandler;
    lock_acquire();
    struct object *object = object_find_exact(CLASS_ERRHANDLER, errhandler);
    if (object && is_binding(__builtin_return_address(0))) {
        const struct call_spec *spec =
            &call_specs[errhandler_constructor((unsigned)integer_argument(owner_type))];
        object->record->call = ledger_call_name(spec);
        handle_acquire(object,
                       &(struct acquisition){spec, object->record->serial, NULL, stack_capture()});
    }
    lock_release();
    return errhandler;
}

static int acquire_keyval(int result, const void *owner_type, const unsigned *keyval,
                          const void *caller)
{
    if (result != 0 || !shim.is_on)
        return result;
    lock_acquire();
    if (is_binding(caller)) {
        enum call_id call = keyval_constructor((unsigned)integer_argument(owner_type));
        handle_acquire_untracked(CLASS_KEYVAL, (void *)(uintptr_t)*keyval,
                                 &(struct acquisition){&call_specs[call], ++ledger.header->serial,
                                                       NULL, stack_capture()});
    }
    lock_release();
    return result;
}

#define KEYVAL_HOOK(name)                                                                          \
    static int name(void *type, void *a1, void *a2, unsigned *keyval, void *a4, void *a5,          \
                    void *a6);                                                                     \
    HOOK(name);                                                                                    \
    static int name(void *type, void *a1, void *a2, unsigned *keyval, void *a4, void *a5,          \
                    void *a6)                                                                      \
    {                                                                                              \
        return acquire_keyval(REAL(name)(type, a1, a2, keyval, a4, a5, a6), type, keyval,          \
                              __builtin_return_address(0));                                        \
    }
KEYVAL_FUNCTIONS(KEYVAL_HOOK)
