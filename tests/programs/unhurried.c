/* Jobs that take their time, or end with an error, after MPI_Comm_dup has failed. */
#include <unistd.h>

#include "support.h"

static int value;

static int try_dup(void)
{
    MPI_Comm made;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int result = MPI_Comm_dup(MPI_COMM_WORLD, &made);
    if (result == MPI_SUCCESS)
        MPI_Comm_free(&made);
    return result;
}

static void sleep_in_full(void)
{
    if (sleep((unsigned)amount) != 0)
        puts("woken early");
    fflush(stdout);
}

static void retries(void)
{
    if (try_dup() == MPI_SUCCESS)
        return;
    sleep_in_full();
    try_dup();
}

static int write_checkpoint(MPI_Comm communicator, int keyval, void *attribute, void *state)
{
    (void)communicator, (void)keyval, (void)attribute, (void)state;
    if (rank == 0)
        sleep_in_full();
    return MPI_SUCCESS;
}

static void checkpoint_in(MPI_Comm communicator, MPI_Comm_delete_attr_function *callback)
{
    int keyval;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &keyval, NULL);
    MPI_Comm_set_attr(communicator, keyval, NULL);
    MPI_Comm_free_keyval(&keyval);
}

static void checkpoints(void)
{
    try_dup();
    checkpoint_in(MPI_COMM_SELF, write_checkpoint);
}

static void communicates(void)
{
    try_dup();
    for (double end = MPI_Wtime() + (double)amount; !value;
         MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD))
        value = MPI_Wtime() > end;
}

static void deadlocks(void)
{
    try_dup();
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* MPI_Comm_disconnect swallows a failure of the `free` site. */
static void deadlocks_without_an_error(void)
{
    MPI_Comm made;

    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    MPI_Comm_disconnect(&made);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The callbacks of MPI_COMM_WORLD run after the last barrier, so rank 0 is the last to finalize. */
static void exits_with_an_error(void)
{
    if (try_dup() == MPI_SUCCESS)
        return;
    checkpoint_in(MPI_COMM_WORLD, write_checkpoint);
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(retries),
                                                  BEHAVIOUR(checkpoints),
                                                  BEHAVIOUR(communicates),
                                                  BEHAVIOUR(deadlocks),
                                                  BEHAVIOUR(deadlocks_without_an_error),
                                                  BEHAVIOUR(exits_with_an_error),
                                                  {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
