/* A library for plugin_host.c. Macros choose what it does, without changing where its code lies. */
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>

enum deed {
    TIDY,
    LEAKS,
    CRASHES,
    STARTS_THREAD
};

#ifndef DEED
#define DEED TIDY
#endif

static volatile int deed = DEED + 1; /* not 0, which would move it to another section */
static int *volatile nowhere;

static void *duplicate(void *unused)
{
    MPI_Comm made;

    MPI_Comm_dup(MPI_COMM_SELF, &made);
    if (deed - 1 != LEAKS)
        MPI_Comm_free(&made);
    if (deed - 1 == CRASHES)
        *nowhere = 0;
    return unused;
}

void entry(void)
{
    duplicate(NULL);
}

/* The loader holds its lock while this waits. */
__attribute__((constructor)) static void start(void)
{
    pthread_t thread;

    if (deed - 1 == STARTS_THREAD && pthread_create(&thread, NULL, duplicate, NULL) == 0)
        pthread_join(thread, NULL);
}
