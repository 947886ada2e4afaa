/* Eight threads make, use and free communicators and groups at once, for some seconds. */
#include <pthread.h>

#include "support.h"

enum {
    THREADS = 8
};

static void *work(void *own_parent)
{
    MPI_Comm parent = *(MPI_Comm *)own_parent;
    double end = MPI_Wtime() + (double)amount;

    for (int goes_on = 1; goes_on;) {
        MPI_Comm made;
        MPI_Group group;
        MPI_Group first;
        MPI_Request request;
        MPI_Comm_split(parent, 0, -rank, &made);
        MPI_Comm_group(MPI_COMM_WORLD, &group);
        MPI_Group_incl(group, 1, (int[]){0}, &first);
        goes_on = MPI_Wtime() < end;
        MPI_Ibcast(&goes_on, 1, MPI_INT, 0, made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Group_free(&group);
        MPI_Group_free(&first);
        MPI_Comm_free(&made);
    }
    return NULL;
}

static void *work_and_forget(void *own_parent)
{
    MPI_Comm forgotten;

    MPI_Comm_dup(*(MPI_Comm *)own_parent, &forgotten); /* mark: forgetful_thread */
    return work(own_parent);
}

static void run_threads(void *(*first_work)(void *))
{
    pthread_t threads[THREADS];
    MPI_Comm parents[THREADS];

    for (int index = 0; index < THREADS; index++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[index]);
        pthread_create(&threads[index], NULL, index ? work : first_work, &parents[index]);
    }
    for (int index = 0; index < THREADS; index++) {
        pthread_join(threads[index], NULL);
        MPI_Comm_free(&parents[index]);
    }
}

static void tidy(void)
{
    run_threads(work);
}

static void forgetful_thread(void)
{
    run_threads(work_and_forget);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {
        BEHAVIOUR(tidy), BEHAVIOUR(forgetful_thread), {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_MULTIPLE);
}
