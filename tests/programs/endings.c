/* Ways in which a job ends. With an amount of 1, most behaviours are their own correct twins. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

static void return_errors(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static void crash(void)
{
    volatile int *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    *page = 1; /* mark: crash */
}

static void frees_null(void)
{
    MPI_Comm unset = MPI_COMM_NULL;

    if (!amount)
        MPI_Comm_free(&unset); /* mark: frees_null */
}

static void aborts(void)
{
    MPI_Abort(MPI_COMM_WORLD, 7); /* mark: aborts */
}

static void exits(void)
{
    (amount ? _exit : exit)(0); /* mark: exits */
}

static void crash_after_an_error(void)
{
    return_errors();
    if (MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS && !amount)
        crash();
}

static void resets_its_handler(void)
{
    signal(SIGSEGV, SIG_DFL);
    crash_after_an_error();
}

static void abort_job(int signal_number)
{
    MPI_Abort(MPI_COMM_WORLD, signal_number);
}

static void handler_aborts(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = abort_job}, NULL);
    crash_after_an_error();
}

static void handler_exits(void)
{
    signal(SIGSEGV, _exit);
    crash_after_an_error();
}

static void crashes_after_finalize(void)
{
    MPI_Finalize();
    crash();
}

static sigjmp_buf recovery;

static void recover(int signal_number)
{
    siglongjmp(recovery, signal_number);
}

static void survives_a_signal(void)
{
    struct sigaction seen;
    MPI_Comm copy;

    signal(SIGSEGV, recover);
    sigaction(SIGSEGV, NULL, &seen);
    expect(seen.sa_handler == recover && signal(SIGSEGV, recover) == recover, "its own handler");
    if (!sigsetjmp(recovery, 1))
        crash();
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
}

static void crashes_at_a_repeated_fault(void)
{
    MPI_Comm made;

    return_errors();
    for (int pass = 0; pass < 2; pass++) {
        if (MPI_Comm_dup(MPI_COMM_WORLD, &made) != MPI_SUCCESS && pass == 1)
            crash();
        MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
    }
}

static void unmaps_a_buffer_in_use(void)
{
    int *buffer = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Request request;

    return_errors();
    MPI_Irecv(buffer, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
    if (MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS && !amount)
        munmap(buffer, 4096);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD); /* mark: sends */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void waits_alone_after_an_error(void)
{
    return_errors();
    if (MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS && rank == size - 1 && !amount)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* mark: waits */
}

static void creates_twice(void)
{
    MPI_Comm parents[] = {MPI_COMM_WORLD, MPI_COMM_NULL};
    MPI_Comm made;

    return_errors();
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &parents[1]);
    for (int index = 0; index < 2; index++) {
        if (MPI_Comm_dup(parents[index], &made) == MPI_SUCCESS)
            MPI_Comm_free(&made);
    }
    MPI_Comm_free(&parents[1]);
}

static void *send_late(void *unused)
{
    sleep((unsigned)amount);
    MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    return unused;
}

/* The receive ends only when the other thread has slept. */
static void threads_wait(void)
{
    pthread_t sender;

    return_errors();
    MPI_Barrier(MPI_COMM_WORLD);
    pthread_create(&sender, NULL, send_late, NULL);
    MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    pthread_join(sender, NULL);
}

static void tests_in_a_loop(void)
{
    MPI_Request request;
    MPI_Comm copy;

    return_errors();
    if (MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request) != MPI_SUCCESS)
        return;
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
}

static void works_between_tests(void)
{
    int is_there;

    return_errors();
    MPI_Barrier(MPI_COMM_WORLD);
    for (double end = MPI_Wtime() + (double)amount; MPI_Wtime() < end;) {
        for (double pause = MPI_Wtime() + 0.001; MPI_Wtime() < pause;) {
        }
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
    }
}

static void graph_on_a_grid(void)
{
    int neighbour = (rank + 1) % size;
    int answer;
    MPI_Comm grid;
    MPI_Comm graph;

    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &(int){1}, 0, &grid);
    MPI_Dist_graph_create_adjacent(amount ? MPI_COMM_WORLD : grid, 1, &neighbour, &size, 1,
                                   &neighbour, &size, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoall(&rank, 1, MPI_INT, &answer, 1, MPI_INT, graph); /* mark: exchanges */
    MPI_Comm_free(&graph);
    MPI_Comm_free(&grid);
}

static int refuse_copy(MPI_Comm communicator, int keyval, void *state, void *value, void *copy,
                       int *is_copied)
{
    (void)communicator, (void)keyval, (void)state, (void)value, (void)copy;
    *is_copied = 0;
    return amount ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static MPI_Comm made_by_callback;

/* With optimisation this ends in a jump. */
static int copy_by_tail_call(MPI_Comm communicator, int keyval, void *state, void *value,
                             void *copy, int *is_copied)
{
    (void)communicator, (void)keyval, (void)state, (void)value, (void)copy;
    *is_copied = 0;
    return MPI_Comm_dup(MPI_COMM_SELF, &made_by_callback);
}

static void duplicate_with(MPI_Comm_copy_attr_function *callback)
{
    MPI_Comm copy;
    int keyval;

    return_errors();
    MPI_Comm_create_keyval(callback, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL);
    if (MPI_Comm_dup(MPI_COMM_WORLD, &copy) == MPI_SUCCESS)
        MPI_Comm_free(&copy);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval);
    MPI_Comm_free_keyval(&keyval);
}

static void callback_refuses(void)
{
    duplicate_with(refuse_copy);
}

static void callback_makes_a_handle(void)
{
    duplicate_with(copy_by_tail_call);
    if (amount)
        MPI_Comm_free(&made_by_callback);
}

/* Only the handler that MPI prescribes for each call returns errors. */
static void uses_special_handlers(void)
{
    MPI_Message message;
    MPI_Request request;
    MPI_Comm own;
    int value;

    MPI_Comm_dup(MPI_COMM_SELF, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    MPI_File_delete("absent", MPI_INFO_NULL);
    MPI_Isend(&rank, 1, MPI_INT, 0, 0, own, &request);
    MPI_Mprobe(0, 0, own, &message, MPI_STATUS_IGNORE);
    while (MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&own);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(frees_null),
                                                  BEHAVIOUR(aborts),
                                                  BEHAVIOUR(exits),
                                                  BEHAVIOUR(resets_its_handler),
                                                  BEHAVIOUR(handler_aborts),
                                                  BEHAVIOUR(handler_exits),
                                                  BEHAVIOUR(crashes_after_finalize),
                                                  BEHAVIOUR(survives_a_signal),
                                                  BEHAVIOUR(crashes_at_a_repeated_fault),
                                                  BEHAVIOUR(unmaps_a_buffer_in_use),
                                                  BEHAVIOUR(waits_alone_after_an_error),
                                                  BEHAVIOUR(creates_twice),
                                                  BEHAVIOUR(threads_wait),
                                                  BEHAVIOUR(tests_in_a_loop),
                                                  BEHAVIOUR(works_between_tests),
                                                  BEHAVIOUR(graph_on_a_grid),
                                                  BEHAVIOUR(callback_refuses),
                                                  BEHAVIOUR(callback_makes_a_handle),
                                                  BEHAVIOUR(uses_special_handlers),
                                                  {0}};
    int has_threads = argc > 1 && strcmp(argv[1], "threads_wait") == 0;

    return run_behaviour(argc, argv, behaviours,
                         has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
