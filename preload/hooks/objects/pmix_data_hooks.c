#include "preload/hooks/objects/pmix_data_hooks.h"

#include "preload/base/lock.h"
#include "preload/base/state.h"
#include "preload/hooks/objects/heap_hooks.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/ompi/functions.h"
#include "preload/stacks/modules.h"

/* The result is a status or a pointer. */
typedef void *data_function(OPERATION_PARAMETERS);

/* Returns NULL if no blocks are followed. */
static const struct module *module_of_caller(const void *caller)
{
    if (!shim.is_on || !shim.follows_blocks || this_thread.holds_lock)
        return NULL;
    lock_acquire();
    const struct module *module = module_of_code(caller);
    lock_release();
    return module;
}

static bool is_core_library(const struct module *module)
{
    return module && module_contains(module, NEXT_IF_ANY(ompi_proc_for_name));
}

__attribute__((noinline)) static void *make_data(OPERATION_PARAMETERS, data_function *real,
                                                 const void *caller)
{
    bool was_for_mpi = this_thread.allocates_for_mpi;

    this_thread.allocates_for_mpi = was_for_mpi || is_core_library(module_of_caller(caller));
    void *result = real(OPERATION_ARGUMENTS);
    this_thread.allocates_for_mpi = was_for_mpi;
    return result;
}

int pmix_data_run(OPERATION_PARAMETERS, const char *name, operation_function *real,
                  const void *caller)
{
    const struct module *module = module_of_caller(caller);
    bool was_for_mpi = this_thread.allocates_for_mpi;

    this_thread.allocates_for_mpi =
        was_for_mpi || (is_core_library(module) && pmix_makes_data(name));
    int status = real(OPERATION_ARGUMENTS);
    this_thread.allocates_for_mpi = was_for_mpi;
    if (module && module->role == MODULE_MPI && status == 0)
        heap_hooks_adopt(pmix_answer_of(name, (void *[]){OPERATION_ARGUMENTS}));
    return status;
}

#define DEFINE_HOOK(name)                                                                          \
    static data_function name;                                                                     \
    HOOK(name);                                                                                    \
    static void *name(OPERATION_PARAMETERS)                                                        \
    {                                                                                              \
        return make_data(OPERATION_ARGUMENTS, REAL(name), __builtin_return_address(0));            \
    }
PMIX_DATA_FUNCTIONS(DEFINE_HOOK)
