/* The `pmix` site. PMIx's own calls come through these hooks too, and are passed on. */
#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/hooks/objects/pmix_data_hooks.h"
#include "preload/loader/interposition.h"
#include "preload/ompi/functions.h"
#include "preload/ompi/operations.h"
#include "preload/stacks/modules.h"

static _Thread_local bool is_in_pmix;

static int visit(const char *name, bool is_optional, const void *caller)
{
    if (!shim.is_on || is_in_pmix || !faults_need_visits(SITE_PMIX))
        return 0;
    lock_acquire();
    const struct module *module = module_of_code(caller);
    int error =
        module && module->role == MODULE_MPI
            ? fault_at_visit(&(struct visit){SITE_PMIX, NULL, strstr(name, "PMIx_"), is_optional})
            : 0;
    lock_release();
    return error;
}

__attribute__((noinline)) static int run_request(OPERATION_PARAMETERS, const struct hook *hook,
                                                 bool is_optional, const void *caller)
{
    operation_function *real = hook->original;
    bool was_in_pmix = is_in_pmix;
    int error = visit(hook->name, is_optional, caller);

    if (error)
        return pmix_status_for(hook->name, error);
    is_in_pmix = true;
    int status = pmix_data_run(OPERATION_ARGUMENTS, hook->name, real, caller);
    is_in_pmix = was_in_pmix;
    return status;
}

#define DEFINE_HOOK(name, is_optional)                                                             \
    static operation_function name;                                                                \
    HOOK(name);                                                                                    \
    static int name(OPERATION_PARAMETERS)                                                          \
    {                                                                                              \
        return run_request(OPERATION_ARGUMENTS, &hook_##name, is_optional,                         \
                           __builtin_return_address(0));                                           \
    }
PMIX_FUNCTIONS(DEFINE_HOOK)

/* It alone returns a pointer, and not a status. */
HOOK(PMIx_Info_list_start);
void *PMIx_Info_list_start(void)
{
    return visit(__func__, false, __builtin_return_address(0)) ? NULL
                                                               : REAL(PMIx_Info_list_start)();
}
