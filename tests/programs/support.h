/* What the C test programs share. Each has several behaviours, chosen by its first argument. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct behaviour {
    const char *name;
    void (*run)(void);
};

#define BEHAVIOUR(function)                                                                        \
    {                                                                                              \
#function, function                                                                        \
    }

static int rank;
static int size;
static long amount; /* the second argument */

static inline void expect(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "rank %d: wrong: %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, 9);
    }
}

/* Proves that the communicator works, and makes its ranks contact each other. */
static inline void use(MPI_Comm communicator)
{
    int one = 1;
    int sum;
    int members;

    MPI_Comm_size(communicator, &members);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, communicator);
    expect(sum == members, "a sum over the communicator");
}

static inline int run_behaviour(int argc, char **argv, const struct behaviour *behaviours,
                                int threads)
{
    int provided;

    while (behaviours->name && (argc < 2 || strcmp(behaviours->name, argv[1]) != 0))
        behaviours++;
    if (!behaviours->name)
        return 2;
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    MPI_Init_thread(&argc, &argv, threads, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    behaviours->run();
    if (rank == 0)
        puts("done");
    fflush(stdout);
    MPI_Finalize();
    return 0;
}
