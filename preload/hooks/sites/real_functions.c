#include "preload/hooks/sites/real_functions.h"

void *real_functions[CALL_COUNT];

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
        if (!real_functions[id] || !call_can_be_failed(&call_specs[id], SITE_MPI_CALL))
            continue;
        diverted[id] = real_functions[id];
        __atomic_store_n(&real_functions[id], NULL, __ATOMIC_RELEASE);
    }
}

void *real_function_diverted(enum call_id id)
{
    being_diverted = id;
    return run_diverted;
}
