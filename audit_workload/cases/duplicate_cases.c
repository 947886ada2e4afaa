/* The audit's cases for the MPI calls that duplicate a communicator, or free one. */
#include "audit_workload/cases/cases.h"

static int duplicate(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Comm_dup(context->parent, result);
}

static int duplicate_with_info(const struct case_context *context, MPI_Comm *result)
{
    MPI_Info info = make_info();
    int error = MPI_Comm_dup_with_info(context->parent, info, result);

    MPI_Info_free(&info);
    return error;
}

static int duplicate_with_every_hint(const struct case_context *context, MPI_Comm *result)
{
    static const char *const hints[][2] = {{"mpi_assert_no_any_tag", "true"},
                                           {"mpi_assert_no_any_source", "true"},
                                           {"mpi_assert_exact_length", "true"},
                                           {"mpi_assert_allow_overtaking", "true"},
                                           {"ompi_assert_lazy_barrier", "true"},
                                           {"ompi_assert_active_poll", "true"},
                                           {"ompi_comm_coll_preference", "basic,libnbc,^tuned"}};
    MPI_Info info = make_info();

    for (size_t index = 0; index < sizeof hints / sizeof *hints; index++)
        MPI_Info_set(info, hints[index][0], hints[index][1]);
    int error = MPI_Comm_dup_with_info(context->parent, info, result);
    MPI_Info_free(&info);
    return error;
}

static int finish(int error, MPI_Request *request)
{
    return error ? error : MPI_Wait(request, MPI_STATUS_IGNORE);
}

static int start_duplicate(const struct case_context *context, MPI_Comm *result)
{
    MPI_Request request;

    return finish(MPI_Comm_idup(context->parent, result, &request), &request);
}

static int start_duplicate_with_info(const struct case_context *context, MPI_Comm *result)
{
    MPI_Info info = make_info();
    MPI_Request request;
    int error = finish(MPI_Comm_idup_with_info(context->parent, info, result, &request), &request);

    MPI_Info_free(&info);
    return error;
}

/* The two creations compete for a context id. */
static int overlap_duplicates(const struct case_context *context, MPI_Comm *result)
{
    MPI_Request requests[2];
    MPI_Comm other;
    int error = MPI_Comm_idup(context->parent, result, &requests[0]);
    int other_error = MPI_Comm_idup(MPI_COMM_WORLD, &other, &requests[1]);

    other_error = finish(other_error, &requests[1]);
    error = finish(error, &requests[0]);
    free_if_made(other_error, &other);
    return error;
}

static int disconnect(const struct case_context *context, MPI_Comm *result)
{
    int error = duplicate(context, result);

    /* If the disconnect fails, the communicator stays in `*result` and the runner frees it. */
    if (error == MPI_SUCCESS)
        MPI_Comm_disconnect(result);
    return error;
}

const struct audit_case duplicate_cases[] = {
    {"MPI_Comm_dup", NAMED(duplicate), ON_WORLD, 0,
     ANY_PARENT | PARENT(FAULT_TOLERANT) | PARENT(WORLD_ATTRIBUTES) | PARENT(NO_IDS) |
         PARENT(REFUSING_COPY)},
    {"MPI_Comm_dup:attributes", NAMED(duplicate), ON_ATTRIBUTES},
    {"MPI_Comm_dup:cart", NAMED(duplicate), ON_CART},
    {"MPI_Comm_dup:inter", NAMED(duplicate), ON_INTER},
    {"MPI_Comm_dup:repeated", NAMED(duplicate), ON_WORLD, REPEATED},
    {"MPI_Comm_dup:inter-repeated", NAMED(duplicate), ON_INTER, REPEATED},
    {"MPI_Comm_dup_with_info", NAMED(duplicate_with_info), ON_WORLD, 0,
     ANY_PARENT | PARENT(NO_IDS) | PARENT(REFUSING_COPY)},
    {"MPI_Comm_dup_with_info:hints", NAMED(duplicate_with_every_hint), ON_WORLD, SINCE_REVISION_2},
    {"MPI_Comm_idup", NAMED(start_duplicate), ON_WORLD, 0,
     ANY_PARENT | PARENT(NO_IDS) | PARENT(REFUSING_COPY)},
    {"MPI_Comm_idup:overlapping", NAMED(overlap_duplicates), ON_CART, SINCE_REVISION_2},
    {"MPI_Comm_idup:repeated", NAMED(start_duplicate), ON_WORLD, REPEATED},
    {"MPI_Comm_idup_with_info", NAMED(start_duplicate_with_info), ON_WORLD, 0,
     ANY_PARENT | PARENT(NO_IDS) | PARENT(REFUSING_COPY)},
    {"MPI_Comm_free", NAMED(duplicate), ON_WORLD, 0,
     PARENT(ATTRIBUTES) | PARENT(INTER) | PARENT(REFUSING_DELETE)},
    {"MPI_Comm_disconnect", NAMED(disconnect), ON_WORLD, 0, PARENT(REFUSING_DELETE)},
    {0},
};
