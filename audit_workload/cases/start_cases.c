/* The audit's cases for the MPI calls that make and free the first communicators. */
#include "audit_workload/cases/cases.h"

static int start_and_end(const struct case_context *context, MPI_Comm *result)
{
    (void)context;
    (void)result;
    int error = MPI_Init(NULL, NULL);

    return error ? error : MPI_Finalize();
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
    {"MPI_Init", start_and_end, ON_WORLD, FIRST},
    {"MPI_Finalize", start_and_end, ON_WORLD, FIRST},
    {"MPI_Session_init", use_session, ON_WORLD, FIRST},
    {"MPI_Session_init:second", use_session, ON_WORLD, SECOND},
    {"MPI_Session_finalize", use_session, ON_WORLD, FIRST},
    {"MPI_Session_finalize:second", use_session, ON_WORLD, SECOND},
    {0},
};
