/* Programs that show how a forked scenario could differ from a launched one. */
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

#include "support.h"

static void try_dup(void)
{
    MPI_Comm made;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_dup(MPI_COMM_WORLD, &made) == MPI_SUCCESS)
        MPI_Comm_free(&made);
}

/* Sends `amount` MiB from rank 0 to rank 1 in one message, and leaks an info if it arrives wrong.
 */
static void transfers(void)
{
    int count = ((int)amount << 18) + 1;
    int *data = calloc((size_t)count, sizeof *data);
    MPI_Info leaked;

    try_dup();
    for (int index = 0; rank == 0 && index < count; index++)
        data[index] = index;
    MPI_Bcast(data, count, MPI_INT, 0, MPI_COMM_WORLD);
    if (data[count - 1] != count - 1)
        MPI_Info_create(&leaked);
    free(data);
}

/* A rank that has finalized must not look as if it had got past the others. */
static void waits_for_finalized_rank(void)
{
    MPI_Comm made;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_dup(MPI_COMM_WORLD, &made) == MPI_SUCCESS)
        MPI_Comm_free(&made);
    else if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void leaves_a_process(void)
{
    if (fork() == 0) {
        for (int standard = 0; standard <= STDERR_FILENO; standard++)
            close(standard);
        sleep(60);
        _exit(0);
    }
    try_dup();
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

static void make_datatype(void)
{
    MPI_Datatype type;
    int is_running = 0;

    MPI_Initialized(&is_running);
    if (is_running && MPI_Type_contiguous(2, MPI_INT, &type) == MPI_SUCCESS)
        MPI_Type_free(&type);
}

static void has_a_thread(void)
{
    try_dup();
}

static void keeps_a_log(void)
{
    try_dup();
}

static void append_line(const char *line)
{
    FILE *log = fopen("log", "ae");

    fputs(line, log);
    fclose(log);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {
        BEHAVIOUR(transfers),    BEHAVIOUR(waits_for_finalized_rank),
        BEHAVIOUR(has_a_thread), BEHAVIOUR(leaves_a_process),
        BEHAVIOUR(keeps_a_log),  {0}};
    bool has_log = argc > 1 && strcmp(argv[1], "keeps_a_log") == 0;
    FILE *result = has_log ? fopen("result", "we") : NULL;
    pthread_t thread;

    pthread_atfork(make_datatype, make_datatype, make_datatype);
    if (argc > 1 && strcmp(argv[1], "has_a_thread") == 0)
        pthread_create(&thread, NULL, sleep_for_ever, NULL);
    if (result)
        fputs("begun\n", result);
    int status = run_behaviour(argc, argv, behaviours, MPI_THREAD_FUNNELED);
    if (result) {
        fputs("ended\n", result);
        append_line("finalized\n");
    }
    return status;
}
