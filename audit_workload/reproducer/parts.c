/* What a reproducer needs besides the audit's cases. None of it is linked into the workload: the
 * command copies the functions from here as text. A check returns 1 if the defect has shown. */
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "audit_workload/cases/cases.h"

int run_case(const struct case_context *context, MPI_Comm *made);

int use_and_free(int error, MPI_Comm *made);

/* A spawned copy of this program only takes its leave. */
bool is_spawned(void)
{
    MPI_Comm parent;

    MPI_Comm_get_parent(&parent);
    return parent != MPI_COMM_NULL && MPI_Comm_disconnect(&parent) == MPI_SUCCESS;
}

void leave_to_finalize(MPI_Comm communicator)
{
    (void)communicator;
}

void take_all_context_ids(void)
{
    MPI_Comm copy;

    while (MPI_Comm_dup(MPI_COMM_SELF, &copy) == MPI_SUCCESS)
        continue;
}

/* Open MPI has to go on working after the failure. */
void go_on_after_failure(const struct case_context *context)
{
    MPI_Comm other_parent = context->parent == MPI_COMM_WORLD ? MPI_COMM_SELF : MPI_COMM_WORLD;
    MPI_Comm made = MPI_COMM_NULL;

    printf("Another creation returned %d.\n",
           use_and_free(MPI_Comm_dup(other_parent, &made), &made));
    printf("The same call returned %d.\n", run_case(context, &made));
}

/* If the call hangs, SIGALRM ends the program. */
int check_survival(const struct case_context *context, int repeats)
{
    for (int count = 0; count < repeats; count++) {
        alarm(30);
        run_case(context, &(MPI_Comm){MPI_COMM_NULL});
    }
    puts("Nothing has crashed or hung so far.");
    return 0;
}

/* The first calls may fill caches, so only the later ones count. */
int check_growth(const struct case_context *context, int repeats)
{
    size_t before = 0;

    for (int count = 0; count < 2 * repeats; count++) {
        before = count == repeats ? mallinfo2().uordblks : before;
        alarm(30);
        run_case(context, &(MPI_Comm){MPI_COMM_NULL});
    }
    long growth = (long)(mallinfo2().uordblks - before) / repeats;
    printf("Rank %d: the heap grows by %ld bytes in each call.\n", context->rank, growth);
    return growth >= 16;
}

static int handler_runs;

static void count_error(MPI_Comm *communicator, int *error, ...)
{
    (void)communicator;
    (void)error;
    handler_runs++;
}

/* The call has to fail: with one of MPI's codes, one run of the handler, and no handle. */
int check_error_return(const struct case_context *context, int repeats)
{
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Errhandler handler;

    (void)repeats;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(context->parent, handler);
    MPI_Errhandler_free(&handler);
    int error = run_case(context, &made);
    printf("The call returned %d and %s handle. The error handler ran %d times.\n", error,
           made == MPI_COMM_NULL ? "no" : "a", handler_runs);
    return handler_runs != 1 || error < 0 || made != MPI_COMM_NULL;
}
