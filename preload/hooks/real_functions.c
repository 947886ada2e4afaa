#include "preload/hooks/real_functions.h"

#include <dlfcn.h>
#include <stdio.h>

#include "preload/base/symbols.h"
#include "preload/base/warn.h"
#include "preload/ompi/constants.h"

struct real_functions real_functions;

/* While calls are diverted, real_functions.pmpi is empty. That sends every wrapper down its slow
 * path to real_function_find, and leaves the usual path without a further test. */
static call_diversion *diversion;
static void *diverted[CALL_COUNT];
static _Thread_local enum call_id being_diverted;

#define PARAMETERS                                                                                 \
    void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8,      \
        void *a9, void *a10, void *a11, void *a12
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12

static int run_diverted(PARAMETERS)
{
    enum call_id id = being_diverted;
    int error = diversion(&call_specs[id], (void *const[]){ARGUMENTS});

    return error ? error : ((__typeof__(run_diverted) *)diverted[id])(ARGUMENTS);
}

void real_functions_divert(call_diversion *function)
{
    diversion = function;
    for (enum call_id id = 0; id < CALL_COUNT; id++) {
        if (!real_functions.pmpi[id] || !call_can_be_failed(&call_specs[id], SITE_MPI_CALL))
            continue;
        diverted[id] = real_functions.pmpi[id];
        __atomic_store_n(&real_functions.pmpi[id], NULL, __ATOMIC_RELEASE);
    }
}

static int unsupported(void)
{
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

static bool are_in_different_libraries(const void *first, const void *second)
{
    Dl_info first_library;
    Dl_info second_library;

    return first && second && first != second && dladdr(first, &first_library) &&
           dladdr(second, &second_library) && first_library.dli_fbase != second_library.dli_fbase;
}

/* Several threads may do this at once. None may wait for another, which could be waiting for the
 * loader. */
static void find_all(void *const *wrappers)
{
    static bool is_done;

    if (__atomic_load_n(&is_done, __ATOMIC_ACQUIRE) || !symbol_next("PMPI_Init"))
        return;
    for (enum call_id id = 0; id < CALL_COUNT; id++) {
        char name[64];
        snprintf(name, sizeof name, "P%s", call_specs[id].name);
        void *real = symbol_next_in_mpi(name);
        void *tool = real ? symbol_next_in_mpi(name + 1) : NULL;
        __atomic_store_n(&real_functions.pmpi[id], real, __ATOMIC_RELAXED);
        __atomic_store_n(&real_functions.entries[id],
                         are_in_different_libraries(tool, real) ? tool : wrappers[id],
                         __ATOMIC_RELAXED);
    }
    symbols_find_all_next();
    __atomic_store_n(&is_done, true, __ATOMIC_RELEASE);
}

void *real_function_find(enum call_id id, void *const *wrappers)
{
    find_all(wrappers);
    if (real_functions.pmpi[id])
        return real_functions.pmpi[id];
    being_diverted = id;
    if (diverted[id])
        return run_diverted;
    shim_warn("this MPI library has no %s", call_specs[id].name);
    return unsupported;
}

void *real_entry_find(enum call_id id, void *const *wrappers)
{
    find_all(wrappers);
    return real_functions.entries[id] ? real_functions.entries[id] : wrappers[id];
}
