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

static bool is_in_core_library(const void *caller)
{
    if (!shim.is_on || !shim.follows_blocks || this_thread.holds_lock)
        return false;
    lock_acquire();
    const struct module *module = module_of_code(caller);
    bool is_core = module && module_contains(module, NEXT_IF_ANY(ompi_proc_for_name));
    lock_release();
    return is_core;
}

__attribute__((noinline)) static void *make_data(OPERATION_PARAMETERS, data_function *real,
                                                 const void *caller)
{
    bool was_for_mpi = this_thread.allocates_for_mpi;

    this_thread.allocates_for_mpi = was_for_mpi || is_in_core_library(caller);
    void *result = real(OPERATION_ARGUMENTS);
    this_thread.allocates_for_mpi = was_for_mpi;
    return result;
}

int pmix_data_run(OPERATION_PARAMETERS, const char *name, operation_function *real,
                  const void *caller)
{
    bool is_for_mpi = is_in_core_library(caller);
    bool was_for_mpi = this_thread.allocates_for_mpi;

    this_thread.allocates_for_mpi = was_for_mpi || (is_for_mpi && pmix_makes_data(name));
    int status = real(OPERATION_ARGUMENTS);
    this_thread.allocates_for_mpi = was_for_mpi;
    if (is_for_mpi && status == 0)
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
