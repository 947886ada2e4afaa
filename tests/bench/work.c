/* work NAME ROUNDS LIVE [PIPES]: keeps LIVE objects (for "burst": makes that many requests first),
 * runs the rounds, and prints rank 0's nanoseconds for each round and its memory in KiB. With
 * PIPES, a folder of named pipes, it runs them again for each byte in PIPES/RANK, and writes each
 * time to PIPES/times. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "integrations/include/commfault.h"

typedef void work(int keeps);

static MPI_Group world;
static int rank;

static void communicators(int keeps)
{
    MPI_Comm made;

    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    if (!keeps)
        MPI_Comm_free(&made);
}

/* Each copy of the two calls has return addresses of its own, as if it were a line of its own. */
#define TEN_TIMES(code) code code code code code code code code code code
#define DUPLICATE() MPI_Comm_dup(MPI_COMM_WORLD, &made), MPI_Comm_free(&made);

static void duplicates_from_1(int keeps)
{
    MPI_Comm made;

#pragma GCC unroll 1
    for (int pass = keeps; pass < 1000; pass++)
        DUPLICATE()
}

static void duplicates_from_8(int keeps)
{
    MPI_Comm made;

    for (int pass = keeps; pass < 125; pass++) {
        DUPLICATE()
        DUPLICATE() DUPLICATE() DUPLICATE() DUPLICATE() DUPLICATE() DUPLICATE() DUPLICATE()
    }
}

/* NOLINTNEXTLINE(readability-function-size): its length is what is measured */
static void duplicates_from_1000(int keeps)
{
    MPI_Comm made;

    (void)keeps;
    TEN_TIMES(TEN_TIMES(TEN_TIMES(DUPLICATE())))
}

static void datatypes(int keeps)
{
    MPI_Datatype made;

    MPI_Type_vector(4, 1, 2, MPI_INT, &made);
    MPI_Type_commit(&made);
    if (!keeps)
        MPI_Type_free(&made);
}

static void *make_blocks(void *unused)
{
    for (int count = 0; count < 100000; count++) {
        void *volatile block = malloc(48);
        free(block);
    }
    return unused;
}

static void blocks(int keeps)
{
    make_blocks(&keeps);
}

static void blocks_on_8_threads(int keeps)
{
    pthread_t threads[8];

    for (int index = 0; index < 8; index++)
        pthread_create(&threads[index], NULL, make_blocks, &keeps);
    for (int index = 0; index < 8; index++)
        pthread_join(threads[index], NULL);
}

static void groups(int keeps)
{
    MPI_Group made;

    MPI_Group_incl(world, 1, &rank, &made);
    if (!keeps)
        MPI_Group_free(&made);
}

static void scopes(int keeps)
{
    commfault_begin("a test");
    groups(keeps);
    commfault_end();
}

/* A request is pending during the first call only, so that the number on MPI_COMM_WORLD changes. */
static void communicators_and_requests(int keeps)
{
    MPI_Comm made;
    MPI_Request request;

    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    MPI_Request_free(&request);
    if (!keeps)
        MPI_Comm_free(&made);
}

/* Makes so many requests at once, and frees all but the first. */
static void burst_of_requests(long count)
{
    MPI_Request *requests = calloc((size_t)count + 1, sizeof(MPI_Request));

    for (long index = 0; index < count; index++)
        MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[index]);
    for (long index = 1; index < count; index++)
        MPI_Request_free(&requests[index]);
    free(requests);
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

static double time_rounds(work *run, long rounds)
{
    for (long round = 0; round < rounds / 10; round++)
        run(0); /* the other jobs have had the caches */
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long round = 0; round < rounds; round++)
        run(0);
    return (MPI_Wtime() - start) / (double)rounds * 1e9;
}

static FILE *open_pipe(const char *folder, const char *name, const char *mode)
{
    char path[4096];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, mode);
}

/* Between turns the ranks sleep in `read`, and leave the cores to the other jobs. */
static void take_turns(work *run, long rounds, const char *pipes)
{
    FILE *turns = open_pipe(pipes, rank ? "1" : "0", "r");
    FILE *times = open_pipe(pipes, "times", "w");

    while (fgetc(turns) != EOF) {
        double nanoseconds = time_rounds(run, rounds);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            fprintf(times, "%.2f\n", nanoseconds);
        fflush(times);
    }
    fclose(turns);
    fclose(times);
}

static void measure(work *run, long rounds, long live, const char *pipes)
{
    struct rusage usage;

    if (run == communicators_and_requests)
        burst_of_requests(live);
    while (run != communicators_and_requests && live-- > 0)
        run(1);
    if (pipes)
        take_turns(run, rounds, pipes);
    double nanoseconds = time_rounds(run, rounds);
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0)
        printf("%.2f %ld\n", nanoseconds, usage.ru_maxrss);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        work *run;
    } works[] = {{"communicators", communicators},
                 {"burst", communicators_and_requests},
                 {"groups", groups},
                 {"from_1", duplicates_from_1},
                 {"from_8", duplicates_from_8},
                 {"from_1000", duplicates_from_1000},
                 {"datatypes", datatypes},
                 {"blocks", blocks},
                 {"threads", blocks_on_8_threads},
                 {"scopes", scopes},
                 {"blocking", blocking},
                 {"nonblocking", nonblocking}};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (size_t index = 0; argc > 3 && index < sizeof works / sizeof *works; index++) {
        if (strcmp(works[index].name, argv[1]) == 0)
            measure(works[index].run, strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10),
                    argv[4]);
    }
    MPI_Group_free(&world);
    MPI_Finalize();
    return 0;
}
