/* The `pmix` site. The launcher and PMIx itself come through these hooks too, and are passed on. */
#include "preload/base/lock.h"
#include "preload/base/symbols.h"
#include "preload/faults/faults.h"
#include "preload/ompi/facts.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/operations.h"
#include "preload/stacks/modules.h"

enum pmix_function {
#define NUMBER(name, is_optional) FUNCTION_##name,
    PMIX_FUNCTIONS(NUMBER) FUNCTION_COUNT
};

static const struct {
    const char *name;
    bool is_optional;
} specs[FUNCTION_COUNT] = {
#define DESCRIBE(name, is_optional) {#name, is_optional},
    PMIX_FUNCTIONS(DESCRIBE)};

static operation_function *real_pmix[FUNCTION_COUNT];
static _Thread_local bool is_in_pmix;

static size_t prefix_length(const char *name)
{
    return (size_t)(strstr(name, "PMIx_") - name);
}

/* The first call looks up all the functions of its library. PMIx's own thread must not have to: it
 * would wait for the loader, whose lock a constructor that starts MPI holds. */
static operation_function *find_real(enum pmix_function wanted)
{
    if (__atomic_load_n(&real_pmix[wanted], __ATOMIC_RELAXED))
        return real_pmix[wanted];
    size_t prefix = prefix_length(specs[wanted].name);
    for (enum pmix_function function = 0; function < FUNCTION_COUNT; function++) {
        if (strncmp(specs[function].name, specs[wanted].name, prefix + 1) == 0)
            __atomic_store_n(&real_pmix[function], symbol_next(specs[function].name),
                             __ATOMIC_RELAXED);
    }
    return real_pmix[wanted];
}

static int visit(const char *name, bool is_optional, const void *caller)
{
    if (!shim.is_on || is_in_pmix || !faults_need_visits(SITE_PMIX))
        return 0;
    lock_acquire();
    const struct module *module = module_of_code(caller);
    int error = module && module->role == MODULE_MPI
                    ? fault_at_visit(
                          &(struct visit){SITE_PMIX, NULL, name + prefix_length(name), is_optional})
                    : 0;
    lock_release();
    return error;
}

__attribute__((noinline)) static int run_request(OPERATION_PARAMETERS, enum pmix_function function,
                                                 const void *caller)
{
    operation_function *real = find_real(function);
    bool was_in_pmix = is_in_pmix;
    int error = real ? visit(specs[function].name, specs[function].is_optional, caller)
                     : OMPI_NOT_SUPPORTED;

    if (error)
        return pmix_status_for(error);
    is_in_pmix = true;
    int status = real(OPERATION_ARGUMENTS);
    is_in_pmix = was_in_pmix;
    return status;
}

#define DEFINE_HOOK(name, is_optional)                                                             \
    EXPORT int name(OPERATION_PARAMETERS)                                                          \
    {                                                                                              \
        return run_request(OPERATION_ARGUMENTS, FUNCTION_##name, __builtin_return_address(0));     \
    }
PMIX_FUNCTIONS(DEFINE_HOOK)

/* It alone returns a pointer, and not a status. */
EXPORT void *PMIx_Info_list_start(void)
{
    return visit(__func__, false, __builtin_return_address(0)) ? NULL
                                                               : NEXT(PMIx_Info_list_start)();
}
