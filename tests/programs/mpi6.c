/* What Open MPI 6 does in new ways. With an amount of 1, each behaviour forgets a handle. */
#include "support.h"

__attribute__((weak)) int MPIX_Comm_ishrink(MPI_Comm communicator, MPI_Comm *survivors,
                                            MPI_Request *request);

/* The communicator is made after the call has returned: with an amount of 2, inside another call.
 */
static void shrink_later(void)
{
    MPI_Comm made;
    MPI_Comm other;
    MPI_Request request;

    MPIX_Comm_ishrink(MPI_COMM_WORLD, &made, &request);
    for (int is_done = 0; amount == 2 && !is_done;) {
        MPI_Comm_dup(MPI_COMM_SELF, &other);
        MPI_Comm_free(&other);
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* mark: shrink_later */
    use(made);
    if (amount != 1)
        MPI_Comm_free(&made);
}

/* The test's Open MPI gives MPI_REQUEST_NULL for the first, as MPI_Buffer_iflush does. */
static void null_request(void)
{
    MPI_Comm self = MPI_COMM_SELF;
    MPI_Request request;

    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, self, &request);
    expect(request == MPI_REQUEST_NULL, "a null request");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, self, &request); /* mark: null_request */
    if (!amount)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const struct behaviour behaviours[] = {
        BEHAVIOUR(shrink_later), BEHAVIOUR(null_request), {0}};

    return run_behaviour(argc, argv, behaviours, MPI_THREAD_SINGLE);
}
