/* The audit's cases for the MPI calls that make and free the first communicators. */
#include "audit_workload/cases/cases.h"

static int start_and_end(const struct case_context *context, MPI_Comm *result)
{
    (void)context;
    (void)result;
    int error = MPI_Init(NULL, NULL);

    return error ? error : MPI_Finalize();
}

void stay_connected(MPI_Comm other_job)
{
    MPI_Comm merged;

    MPI_Intercomm_merge(other_job, 0, &merged);
    leave_to_finalize(other_job);
    leave_to_finalize(merged);
}

static int end_while_connected(const struct case_context *context, MPI_Comm *result)
{
    char *arguments[] = {context->argv[1], SPAWNED_CHILD, "connected", NULL};
    int rank;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Comm_spawn(context->argv[0], arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, result,
                       MPI_ERRCODES_IGNORE);
        stay_connected(*result);
    }
    return MPI_Finalize();
}

static int use_session(const struct case_context *context, MPI_Comm *result)
{
    MPI_Session session;
    int error = MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);

    (void)context;
    if (error)
        return error;
    free_if_made(world_of_session(session, result), result);
    *result = MPI_COMM_NULL;
    return MPI_Session_finalize(&session);
}

#define FIRST (SINCE_REVISION_2 | NEEDS_LAUNCHER | STARTS_MPI_ITSELF)
#define SECOND (SINCE_REVISION_2 | NEEDS_LAUNCHER)

const struct audit_case start_cases[] = {
    {"MPI_Init", NAMED(start_and_end), ON_WORLD, FIRST},
    {"MPI_Finalize", NAMED(start_and_end), ON_WORLD, FIRST},
    /* Up to 4.1 the two jobs do not wait for each other, and now and then one hangs. */
    {"MPI_Finalize:connected", NAMED(end_while_connected), ON_WORLD,
     FIRST | REACHES_OTHER_JOBS | STAYS_CONNECTED | RACES_BEFORE_5},
    {"MPI_Session_init", NAMED(use_session), ON_WORLD, FIRST | USES_SESSION},
    {"MPI_Session_init:second", NAMED(use_session), ON_WORLD, SECOND},
    {"MPI_Session_finalize", NAMED(use_session), ON_WORLD, FIRST | USES_SESSION},
    {"MPI_Session_finalize:second", NAMED(use_session), ON_WORLD, SECOND},
    {0},
};
