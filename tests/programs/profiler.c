/* Another profiling tool, and a library with a leak of its own. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int duplicates;

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    duplicates++;
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Finalize(void)
{
    MPI_Comm forgotten;

    if (getenv("PROFILER_FORGETS"))
        PMPI_Comm_split(MPI_COMM_WORLD, 0, 0, &forgotten); /* mark: profiler */
    printf("profiler saw %d\n", duplicates);
    return PMPI_Finalize();
}
