/* Calls that only Open MPI 5 has. It declares them itself, to build with any mpi.h. */
#include "support.h"

#if OMPI_MAJOR_VERSION < 5
__attribute__((weak)) int MPI_Psend_init(const void *, int, MPI_Count, MPI_Datatype, int, int,
                                         MPI_Comm, MPI_Info, MPI_Request *);
__attribute__((weak)) int MPI_Precv_init(void *, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm,
                                         MPI_Info, MPI_Request *);
__attribute__((weak)) int MPI_Pready(int, MPI_Request);
#endif
__attribute__((weak)) int MPIX_Comm_iagree(MPI_Comm, int *, MPI_Request *);

static int value;

static MPI_Request exchange_partition(MPI_Datatype type)
{
    MPI_Request request;

    if (rank == 0)
        MPI_Psend_init(&value, 1, 1, type, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(&value, 1, 1, type, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return request;
}

static void partitioned(void)
{
    MPI_Request request = exchange_partition(MPI_INT);

    if (!amount)
        MPI_Request_free(&request);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* With `amount`, it also leaks a communicator. */
static void partitions_of_new_types(void)
{
    MPI_Comm forgotten;

    for (int round = 0; round < 20; round++) {
        MPI_Datatype type;
        MPI_Type_contiguous(1, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Request request = exchange_partition(type);
        MPI_Request_free(&request);
        MPI_Type_free(&type);
    }
    if (amount)
        MPI_Comm_dup(MPI_COMM_WORLD, &forgotten);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void agreement(void)
{
    MPI_Comm made;
    MPI_Request request;

    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    MPIX_Comm_iagree(made, &value, &request);
    if (!amount)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(made);
    MPI_Barrier(made);
    MPI_Comm_free(&made);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {
        BEHAVIOUR(partitioned), BEHAVIOUR(partitions_of_new_types), BEHAVIOUR(agreement), {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
