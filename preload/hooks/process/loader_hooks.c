/* Follows the loading and the unloading of libraries. */
#include <dlfcn.h>
#include <errno.h>

#include "preload/faults/probes.h"
#include "preload/hooks/objects/heap_hooks.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/ompi/symbol_names.h"
#include "preload/stacks/stacks.h"

static bool has_mpi;

/* It is a constructor too, for a program that was built with -pg and has the next function itself.
 */
__attribute__((constructor(101))) static void hook_new_libraries(void)
{
    static bool has_run;
    int error = errno;

    if (!has_run)
        probes_start();
    has_run = true;
    if (interposition_catch_up(MPI_LIBRARY_SYMBOL)) {
        heap_hooks_start();
        has_mpi = true;
    }
    if (has_mpi)
        probes_catch_up(false);
    errno = error;
}

/* The start-up code of every library calls this function if it exists, for gprof's sake. That comes
 * after the loader has bound all new libraries, and before any of their constructors. A hook on
 * dlopen would be too late for a constructor that starts MPI, and would change dlopen's search
 * path, which depends on its caller. */
EXPORT void __gmon_start__(void) /* NOLINT(bugprone-reserved-identifier) */
{
    hook_new_libraries();
}

EXPORT int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);

    stacks_note_unload();
    if (has_mpi)
        probes_catch_up(false);
    return result;
}
