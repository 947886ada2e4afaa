/* The audit's cases for the MPI calls that split a communicator. */
#include "audit_workload/cases/cases.h"

static int if_member(const struct case_context *context, int value)
{
    return context->rank < context->members ? value : MPI_UNDEFINED;
}

static int split(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Comm_split(context->parent, if_member(context, 0),
                          context->reorders ? -context->rank : context->rank, result);
}

/* No colour is on both sides of the intercommunicator. */
static int split_apart(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Comm_split(context->parent, is_in_lower_half(), 0, result);
}

static int split_as(const struct case_context *context, int type, MPI_Info info, MPI_Comm *result)
{
    return MPI_Comm_split_type(context->parent, if_member(context, type),
                               context->reorders ? -context->rank : 0, info, result);
}

static int split_by_type(const struct case_context *context, MPI_Comm *result)
{
    return split_as(context, MPI_COMM_TYPE_SHARED, MPI_INFO_NULL, result);
}

static int split_by_every_type(const struct case_context *context, MPI_Comm *result)
{
    MPI_Info info = make_info();
    int error = MPI_SUCCESS;

    for (int type = MPI_COMM_TYPE_SHARED; !error && type <= OMPI_COMM_TYPE_CLUSTER; type++)
        error = free_if_made(split_as(context, type, info, result), result);
    MPI_Info_free(&info);
    return error;
}

static int split_by_different_types(const struct case_context *context, MPI_Comm *result)
{
    int type = context->rank % 2 ? OMPI_COMM_TYPE_CORE : MPI_COMM_TYPE_SHARED;

    return expect_refusal(split_as(context, type, MPI_INFO_NULL, result), result);
}

static int split_by_every_resource(const struct case_context *context, MPI_Comm *result)
{
    static const char *const resources[] = {
        "mpi_shared_memory", "cluster", "cu",      "host", "board",    "numanode", "socket",
        "l3cache",           "l2cache", "l1cache", "core", "hwthread", "unknown",  NULL};
    MPI_Info info = make_info();
    int error = MPI_SUCCESS;

    for (const char *const *resource = resources; !error && *resource; resource++) {
        MPI_Info_set(info, "mpi_hw_resource_type", *resource);
        error = free_if_made(split_as(context, SPLIT_BY_NAMED_RESOURCE, info, result), result);
    }
    MPI_Info_free(&info);
    return error;
}

static int split_by_any_resource(const struct case_context *context, MPI_Comm *result)
{
    MPI_Info info = make_info();
    int error = split_as(context, SPLIT_BY_ANY_RESOURCE, info, result);

    MPI_Info_free(&info);
    return error;
}

#define OF_MPI_4 (SINCE_REVISION_2 | NEEDS_MPI_4)

const struct audit_case split_cases[] = {
    {"MPI_Comm_split", NAMED(split), ON_WORLD, 0,
     ANY_PARENT | PARENT(HAN) | PARENT(FAULT_TOLERANT) | PARENT(NO_IDS)},
    {"MPI_Comm_split:left-out", NAMED(split), ON_WORLD, LEAVES_ONE_OUT},
    {"MPI_Comm_split:inter", NAMED(split), ON_INTER},
    {"MPI_Comm_split:nobody", NAMED(split), ON_WORLD, SINCE_REVISION_2 | LEAVES_ALL_OUT},
    {"MPI_Comm_split:reordered", NAMED(split), ON_WORLD, SINCE_REVISION_2 | REORDERS},
    {"MPI_Comm_split:inter-left-out", NAMED(split), ON_INTER, SINCE_REVISION_2 | LEAVES_ONE_OUT},
    {"MPI_Comm_split:inter-nobody", NAMED(split_apart), ON_INTER, SINCE_REVISION_2},
    {"MPI_Comm_split:repeated", NAMED(split), ON_WORLD, REPEATED},
    {"MPI_Comm_split_type", NAMED(split_by_type), ON_WORLD, 0, ANY_PARENT | PARENT(NO_IDS)},
    {"MPI_Comm_split_type:left-out", NAMED(split_by_type), ON_WORLD, LEAVES_ONE_OUT},
    {"MPI_Comm_split_type:nobody", NAMED(split_by_type), ON_WORLD,
     SINCE_REVISION_2 | LEAVES_ALL_OUT},
    {"MPI_Comm_split_type:reordered", NAMED(split_by_type), ON_WORLD, SINCE_REVISION_2 | REORDERS},
    {"MPI_Comm_split_type:every-type", NAMED(split_by_every_type), ON_WORLD, SINCE_REVISION_2},
    {"MPI_Comm_split_type:inter-every-type", NAMED(split_by_every_type), ON_INTER,
     SINCE_REVISION_3 | NO_FAULTS | IS_SLOW},
    {"MPI_Comm_split_type:different-types", NAMED(split_by_different_types), ON_WORLD,
     SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Comm_split_type:guided", NAMED(split_by_every_resource), ON_WORLD, OF_MPI_4},
    {"MPI_Comm_split_type:unguided", NAMED(split_by_any_resource), ON_WORLD, OF_MPI_4},
    {"MPI_Comm_split_type:unguided-left-out", NAMED(split_by_any_resource), ON_WORLD,
     OF_MPI_4 | LEAVES_ONE_OUT},
    {"MPI_Comm_split_type:repeated", NAMED(split_by_type), ON_WORLD, REPEATED},
    {"MPI_Comm_split_type:han", NAMED(split_by_type), ON_HAN, SINCE_REVISION_3},
    {0},
};
