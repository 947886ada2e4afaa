/* The audit's cases for the MPI calls that make a communicator from groups, and that join two. */
#include "audit_workload/cases/cases.h"

static int create(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group group = first_ranks(context->parent, context->members);
    int error = MPI_Comm_create(context->parent, group, result);

    free_group(&group);
    return error;
}

static int create_in_group(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group group = first_ranks(context->parent, context->members);
    int error = MPI_Comm_create_group(context->parent, group, 0, result);

    free_group(&group);
    return error;
}

static int create_from_group(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group group = first_ranks(context->parent, context->members);
    int error =
        MPI_Comm_create_from_group(group, "audit", MPI_INFO_NULL, MPI_ERRORS_RETURN, result);

    free_group(&group);
    return error;
}

static int create_inter(const struct case_context *context, MPI_Comm *result)
{
    return join_halves(context->parent, result);
}

static int create_inter_from_groups(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group local = world_half(is_in_lower_half());
    MPI_Group remote = world_half(!is_in_lower_half());
    int error = MPI_Intercomm_create_from_groups(local, 0, remote, 0, "audit", MPI_INFO_NULL,
                                                 MPI_ERRORS_RETURN, result);

    (void)context;
    free_group(&local);
    free_group(&remote);
    return error;
}

static int merge(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Intercomm_merge(context->parent, !is_in_lower_half(), result);
}

static int create_inter_with_itself(const struct case_context *context, MPI_Comm *result)
{
    return expect_refusal(MPI_Intercomm_create(context->parent, 0, context->parent, 0, 0, result),
                          result);
}

static int create_inter_with_wrong_leaders(const struct case_context *context, MPI_Comm *result)
{
    expect_refusal(MPI_Intercomm_create(context->parent, -1, MPI_COMM_WORLD, 0, 0, result), result);
    expect_refusal(MPI_Intercomm_create(context->parent, 0, MPI_COMM_NULL, 0, 0, result), result);
    return expect_refusal(MPI_Intercomm_create(context->parent, 0, MPI_COMM_WORLD, -1, 0, result),
                          result);
}

#define NOBODY (SINCE_REVISION_2 | LEAVES_ALL_OUT)

const struct audit_case constructor_cases[] = {
    {"MPI_Comm_create", NAMED(create), ON_WORLD, 0,
     ANY_PARENT | PARENT(FAULT_TOLERANT) | PARENT(NO_IDS)},
    {"MPI_Comm_create:left-out", NAMED(create), ON_WORLD, LEAVES_ONE_OUT},
    {"MPI_Comm_create:inter", NAMED(create), ON_INTER},
    {"MPI_Comm_create:nobody", NAMED(create), ON_WORLD, NOBODY},
    {"MPI_Comm_create:inter-left-out", NAMED(create), ON_INTER, SINCE_REVISION_2 | LEAVES_ONE_OUT},
    {"MPI_Comm_create:inter-nobody", NAMED(create), ON_INTER, NOBODY},
    {"MPI_Comm_create:repeated", NAMED(create), ON_WORLD, REPEATED},
    {"MPI_Comm_create_group", NAMED(create_in_group), ON_WORLD, 0, ANY_INTRA | PARENT(NO_IDS)},
    {"MPI_Comm_create_group:left-out", NAMED(create_in_group), ON_CART, LEAVES_ONE_OUT},
    {"MPI_Comm_create_group:nobody", NAMED(create_in_group), ON_WORLD, NOBODY},
    {"MPI_Comm_create_group:repeated", NAMED(create_in_group), ON_WORLD, REPEATED},
    {"MPI_Comm_create_from_group", NAMED(create_from_group), ON_WORLD, IS_SLOW, PARENT(SESSION)},
    {"MPI_Comm_create_from_group:nobody", NAMED(create_from_group), ON_WORLD, NOBODY},
    {"MPI_Intercomm_create", NAMED(create_inter), ON_HALF},
    {"MPI_Intercomm_create:overlapping", NAMED(create_inter_with_itself), ON_WORLD,
     SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Intercomm_create:wrong-leaders", NAMED(create_inter_with_wrong_leaders), ON_SELF,
     SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Intercomm_create:no-ids", NAMED(create_inter), ON_HALF, ALL_WITHOUT_IDS},
    {"MPI_Intercomm_create_from_groups", NAMED(create_inter_from_groups), ON_HALF, IS_SLOW},
    {"MPI_Intercomm_merge", NAMED(merge), ON_INTER},
    {"MPI_Intercomm_merge:no-ids", NAMED(merge), ON_INTER, ALL_WITHOUT_IDS},
    {0},
};
