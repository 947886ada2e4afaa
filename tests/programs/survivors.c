/* Goes on without a rank that dies in a creation. Needs Open MPI 5 with fault tolerance on. With an
 * amount of 1, the survivors forget the communicator that they had. */
#include "support.h"

__attribute__((weak)) int MPIX_Comm_revoke(MPI_Comm communicator);
__attribute__((weak)) int MPIX_Comm_shrink(MPI_Comm communicator, MPI_Comm *survivors);
__attribute__((weak)) int MPIX_Comm_ack_failed(MPI_Comm communicator, int most, int *count);

static void recover(void)
{
    MPI_Comm everyone;
    MPI_Comm made;
    int deaths = 0;

    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &everyone); /* mark: everyone */
    MPI_Comm_set_errhandler(everyone, MPI_ERRORS_RETURN);
    MPI_Barrier(everyone);
    expect(MPI_Comm_dup(everyone, &made) != MPI_SUCCESS, "a creation with a dead rank");
    while (deaths == 0) {
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
        MPIX_Comm_ack_failed(everyone, size, &deaths);
    }
    MPIX_Comm_revoke(everyone);
    expect(MPIX_Comm_shrink(everyone, &made) == MPI_SUCCESS, "the shrink");
    use(made);
    MPI_Comm_free(&made);
    if (!amount)
        MPI_Comm_free(&everyone);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {BEHAVIOUR(recover), {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
