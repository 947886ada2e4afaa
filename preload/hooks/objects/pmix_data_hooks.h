/* PMIx makes arrays, buffers and copies of values that then belong to its caller. If that is Open
 * MPI, their blocks are followed as Open MPI's own. */
#pragma once

#include "preload/ompi/operations.h"

/* Runs a function of PMIx that can fail, and follows what it makes for its caller. */
int pmix_data_run(OPERATION_PARAMETERS, const char *name, operation_function *real,
                  const void *caller);
