/* Tells Open MPI's allocations from all others. */
#pragma once

#include <stdbool.h>

/* Whether Open MPI asked for this allocation. Frames in the C library are skipped, because it
 * allocates on its caller's behalf. The loader's allocations do not count, because it ends the
 * process when some of them fail. Nor do those of the program's callbacks. */
bool allocation_is_for_mpi(const void *caller);
