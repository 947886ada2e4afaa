/* Loads each library that it is given, calls it, and unloads it. */
#include <dlfcn.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    for (int index = 1; index < argc; index++) {
        void *library = dlopen(argv[index], RTLD_NOW);
        ((void (*)(void))dlsym(library, "entry"))();
        dlclose(library);
    }
    return MPI_Finalize();
}
