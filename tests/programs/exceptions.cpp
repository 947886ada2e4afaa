// Unwinds through the shim, from an error handler and from a thread's exit.
#include <mpi.h>
#include <pthread.h>

#include <cstdio>
#include <stdexcept>

namespace solver
{

struct Communicator {
    MPI_Comm handle = MPI_COMM_NULL;

    Communicator()
    {
        MPI_Comm_dup(MPI_COMM_WORLD, &handle);
    }
    Communicator(const Communicator &) = delete;
    Communicator &operator=(const Communicator &) = delete;
    ~Communicator()
    {
        MPI_Comm_free(&handle);
    }
};

void forget()
{
    MPI_Comm forgotten;

    MPI_Comm_dup(MPI_COMM_WORLD, &forgotten); // mark: exceptions
}

} // namespace solver

static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("an MPI error");
}

static void *exit_while_holding(void *)
{
    solver::Communicator held;

    pthread_exit(nullptr);
}

static void receive_too_much()
{
    long sent[2] = {};
    char received;
    int rank;
    MPI_Request request;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(&received, 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(sent, sizeof sent, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
    try {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } catch (const std::runtime_error &) {
        std::puts("truncated");
    }
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    pthread_t thread;
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    try {
        solver::Communicator held;
        MPI_Comm made;
        MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
        MPI_Comm_free(&made);
        MPI_Comm_split(MPI_COMM_WORLD, -7, 0, &made);
    } catch (const std::runtime_error &error) {
        std::printf("caught %s\n", error.what());
    }
    receive_too_much();
    pthread_create(&thread, nullptr, exit_while_holding, nullptr);
    pthread_join(thread, nullptr);
    if (argc > 1)
        solver::forget();
    MPI_Finalize();
}
