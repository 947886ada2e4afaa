/* The tests of a small suite, each of which is a job of its own. */
#include <pthread.h>
#include <signal.h>

#include "support.h"

static void passes(void)
{
    MPI_Comm copy;

    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
}

static void splits(void)
{
    MPI_Comm part;

    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &part);
    MPI_Comm_free(&part);
}

/* Forgets the duplicate whose number is the amount. */
static void leaks(void)
{
    for (long pass = 1; pass <= 100; pass++) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* mark: leaks */
        if (pass != amount || rank != size - 1)
            MPI_Comm_free(&copy);
    }
}

static void leaks_requests(void)
{
    for (long pass = 1; pass <= 20; pass++) {
        MPI_Request request;
        MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
        if (pass % 7 != 0)
            MPI_Request_free(&request);
    }
}

static void leaks_if_told(void)
{
    MPI_Datatype type;

    MPI_Type_contiguous(2, MPI_INT, &type);
    if (!getenv("FORGET"))
        MPI_Type_free(&type);
}

static void aborts(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 5);
}

static void crashes(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGSEGV);
}

static void exits(void)
{
    MPI_Finalize();
    exit((int)amount);
}

/* The rest is for the sanitizers. */
static void overflows(void)
{
    volatile char *block = malloc(8);

    block[7 + amount] = 1;
    free((void *)block);
}

static void wraps(void)
{
    volatile int largest = 0x7fffffff;

    largest = largest + (int)amount;
}

static void *volatile last_block;

static void loses_memory(void)
{
    for (long count = 0; count < amount; count++)
        last_block = malloc(12345);
    last_block = NULL;
}

static volatile long total;

static void *work(void *communicator)
{
    for (int pass = 0; pass < 20; pass++) {
        MPI_Group group;
        if (amount)
            total += amount;
        MPI_Comm_group(*(MPI_Comm *)communicator, &group);
        MPI_Group_free(&group);
    }
    return NULL;
}

static void races(void)
{
    MPI_Comm communicators[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    pthread_t threads[2];

    for (int index = 0; index < 2; index++)
        pthread_create(&threads[index], NULL, work, &communicators[index]);
    for (int index = 0; index < 2; index++)
        pthread_join(threads[index], NULL);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(passes),
                                                  BEHAVIOUR(splits),
                                                  BEHAVIOUR(leaks),
                                                  BEHAVIOUR(leaks_requests),
                                                  BEHAVIOUR(leaks_if_told),
                                                  BEHAVIOUR(aborts),
                                                  BEHAVIOUR(crashes),
                                                  BEHAVIOUR(exits),
                                                  BEHAVIOUR(overflows),
                                                  BEHAVIOUR(wraps),
                                                  BEHAVIOUR(loses_memory),
                                                  BEHAVIOUR(races),
                                                  {0}};
    int has_threads = argc > 1 && strcmp(argv[1], "races") == 0;

    return run_behaviour(argc, argv, behaviours,
                         has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
