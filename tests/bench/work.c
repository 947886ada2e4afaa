/* work NAME ROUNDS [LIVE]: prints rank 0's nanoseconds for each round, and its memory in KiB. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static MPI_Group world;
static int rank;

static void communicators(int keeps)
{
    MPI_Comm made;

    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    if (!keeps)
        MPI_Comm_free(&made);
}

static void groups(int keeps)
{
    MPI_Group made;

    MPI_Group_incl(world, 1, &rank, &made);
    if (!keeps)
        MPI_Group_free(&made);
}

static void blocking(int keeps)
{
    long message = keeps;

    for (int sender = 0; sender < 2; sender++) {
        if (sender == rank)
            MPI_Send(&message, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&message, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void nonblocking(int keeps)
{
    long message = keeps;
    MPI_Request request;

    for (int sender = 0; sender < 2; sender++) {
        if (sender == rank)
            MPI_Isend(&message, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv(&message, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* The best of several stretches, since whatever else runs can only add time. */
static double time_rounds(void (*work)(int), long rounds)
{
    enum {
        STRETCHES = 10
    };
    long each = rounds / STRETCHES;
    double best = 0;

    for (int stretch = 0; each > 0 && stretch < STRETCHES; stretch++) {
        double start = MPI_Wtime();
        for (long round = 0; round < each; round++)
            work(0);
        double taken = (MPI_Wtime() - start) / (double)each;
        best = stretch == 0 || taken < best ? taken : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int keeps);
    } works[] = {{"communicators", communicators},
                 {"groups", groups},
                 {"blocking", blocking},
                 {"nonblocking", nonblocking}};
    struct rusage usage;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (size_t index = 0; argc > 2 && index < sizeof works / sizeof *works; index++) {
        if (strcmp(works[index].name, argv[1]) != 0)
            continue;
        for (long live = argc > 3 ? strtol(argv[3], NULL, 10) : 0; live > 0; live--)
            works[index].run(1);
        double seconds = time_rounds(works[index].run, strtol(argv[2], NULL, 10));
        getrusage(RUSAGE_SELF, &usage);
        if (rank == 0)
            printf("%.1f %ld\n", seconds * 1e9, usage.ru_maxrss);
    }
    MPI_Group_free(&world);
    MPI_Finalize();
    return 0;
}
