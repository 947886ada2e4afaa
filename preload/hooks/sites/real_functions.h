/* Where the wrappers pass their calls on to. */
#pragma once

#include "inject/calls.h"

/* Open MPI's PMPI_X, or NULL while the call is diverted. An empty place sends the wrapper down its
 * slow path, so the usual path needs no further test. */
extern void *real_functions[CALL_COUNT];

/* What the wrapper calls instead of an empty place in that table. */
void *real_function_diverted(enum call_id id);

/* Returns 0 to let the call run, or else the result that it is to have. */
typedef int call_diversion(const struct call_spec *spec, void *const *arguments);

/* From now on, the function is asked before each call that can be failed. */
void real_functions_divert(call_diversion *function);
