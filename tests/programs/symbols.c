/* Prints which of the names in a file it can find, before and after it loads a library.
 * Usage: symbols NAMES LIBRARY local|global */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* As mpi4py does, for the functions that a library may lack. */
__attribute__((weak)) void MPI_Isend_c(void);
__attribute__((weak)) void PMPI_Session_init(void);
__attribute__((weak)) void MPI_Comm_dup(void);

static void print_found(const char *path, const char *label, void *scope)
{
    FILE *names = fopen(path, "r");
    char name[256];

    while (fscanf(names, "%255s", name) == 1) {
        if (dlsym(scope, name))
            printf("%s %s\n", label, name);
    }
    fclose(names);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    printf("weak %d %d %d\n", !!MPI_Isend_c, !!PMPI_Session_init, !!MPI_Comm_dup);
    print_found(argv[1], "before", RTLD_DEFAULT);
    void *library = dlopen(argv[2], RTLD_NOW | (strcmp(argv[3], "global") ? 0 : RTLD_GLOBAL));
    print_found(argv[1], "after", RTLD_DEFAULT);
    print_found(argv[1], "library", library);

    void *copy;
    ((int (*)(void *, void *))dlsym(library, "MPI_Init"))(NULL, NULL);
    ((int (*)(void *, void *))dlsym(library, "MPI_Comm_dup"))(dlsym(library, "ompi_mpi_comm_self"),
                                                              &copy);
    print_found(argv[1], "started", RTLD_DEFAULT);
    return ((int (*)(void))dlsym(library, "MPI_Finalize"))();
}
