/* Where the wrappers pass their calls on to. */
#pragma once

#include "inject/calls.h"

extern struct real_functions {
    void *pmpi[CALL_COUNT]; /* Open MPI's PMPI_X */
    /* What MPI_X jumps to: our PMPI_X, or the MPI_X of a profiling tool that was loaded after the
     * shim. The tool then reaches our wrapper when it calls PMPI_X. */
    void *entries[CALL_COUNT];
} real_functions;

/* The slow paths for an empty place in those tables. They fill in both tables for all functions at
 * once, for the reason given at symbols_find_all_next. `wrappers` has our PMPI_X for each call. */
void *real_function_find(enum call_id id, void *const *wrappers);
void *real_entry_find(enum call_id id, void *const *wrappers);

/* Returns 0 to let the call run, or else the result that it is to have. */
typedef int call_diversion(const struct call_spec *spec, void *const *arguments);

/* From now on, the function is asked before each call that can be failed. */
void real_functions_divert(call_diversion *function);
