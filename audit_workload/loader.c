/* The MPI program that the audit launches, as `workload MPI_LIBRARY CASE...`. It is not linked
 * against MPI, so that one build works with every Open MPI, whatever its library is called. It
 * loads the given library first, and then the shared object that has the cases. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/workload.h"

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: %s MPI_LIBRARY CASE... | MPI_LIBRARY --list RANKS\n", argv[0]);
        return EXIT_FAILURE;
    }
    void *mpi = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    void *cases = mpi ? dlopen("$ORIGIN/" WORKLOAD_CASES_FILE, RTLD_LAZY) : NULL;
    __typeof__(workload_main) *run = cases ? dlsym(cases, "workload_main") : NULL;

    if (!run) {
        fprintf(stderr, "%s: %s\n", argv[0], dlerror());
        return EXIT_FAILURE;
    }
    return run(mpi, argc, argv);
}
