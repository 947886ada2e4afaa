/* A library's set-up that fails half way. With an amount of 1 its clean-up has a mistake. */
#include "support.h"

struct solver {
    MPI_Comm communicator;
    MPI_Datatype row;
    double *buffer;
};

static void close_solver(struct solver *solver)
{
    if (solver->row != MPI_DATATYPE_NULL)
        MPI_Type_free(&solver->row);
    if (solver->communicator != MPI_COMM_NULL)
        MPI_Comm_free(&solver->communicator);
    free(solver->buffer);
}

static int open_solver(struct solver *solver)
{
    int ready = 1;
    int error;

    *solver = (struct solver){MPI_COMM_NULL, MPI_DATATYPE_NULL};
    solver->buffer = malloc(4096); /* mark: buffer */
    if ((error = MPI_Comm_dup(MPI_COMM_WORLD, &solver->communicator))) {
        solver->communicator = MPI_COMM_NULL;
        solver->buffer = amount ? NULL : solver->buffer;
        return error;
    }
    if ((error = MPI_Type_contiguous(3, MPI_DOUBLE, &solver->row))) /* mark: row */
        return error;
    if ((error = MPI_Type_commit(&solver->row))) {
        solver->row = amount ? MPI_DATATYPE_NULL : solver->row;
        return error;
    }
    return MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_MIN, solver->communicator);
}

static void set_up(void)
{
    static struct solver solver;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    printf("open_solver gave %d\n", open_solver(&solver));
    close_solver(&solver);
}

/* It loses a block whether or not anything fails. */
static void careless_set_up(void)
{
    static void *volatile block;

    set_up();
    block = malloc(100);
    block = block ? NULL : block;
}

static void name_handler(MPI_Comm *communicator, int *error, ...)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;

    MPI_Comm_get_name(*communicator, name, &length);
    printf("handler of %s got %d\n", name, *error);
}

static void exchange(void)
{
    MPI_Errhandler handler;
    MPI_Comm communicator;
    MPI_Request request;
    int received = -1;

    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Comm_set_name(communicator, "halo");
    MPI_Comm_create_errhandler(name_handler, &handler);
    MPI_Comm_set_errhandler(communicator, handler);
    MPI_Errhandler_free(&handler);
    int error = MPI_Irecv(&received, 1, MPI_INT, rank, 0, communicator, &request);
    if (!error && MPI_Send(&rank, 1, MPI_INT, rank, 0, communicator))
        MPI_Cancel(&request);
    if (!error)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("received %d\n", received);
    MPI_Comm_free(&communicator);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {
        BEHAVIOUR(set_up), BEHAVIOUR(careless_set_up), BEHAVIOUR(exchange), {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
