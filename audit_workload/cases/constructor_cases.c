/* The audit's cases for the MPI calls that make a communicator within one job, or free one. */
#include "audit_workload/cases/cases.h"

static MPI_Info make_info(void)
{
    MPI_Info info;

    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    return info;
}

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

static int if_member(const struct case_context *context, int value)
{
    return context->rank < context->members ? value : MPI_UNDEFINED;
}

static int split(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Comm_split(context->parent, if_member(context, 0), context->rank, result);
}

static int split_by_type(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Comm_split_type(context->parent, if_member(context, MPI_COMM_TYPE_SHARED), 0,
                               MPI_INFO_NULL, result);
}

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

static int create_cart(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Cart_create(context->parent, 1, &context->members, (int[]){0}, 0, result);
}

static int slice_cart(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Cart_sub(context->parent, (int[]){1, 0}, result);
}

static int create_ring_graph(const struct case_context *context, MPI_Comm *result)
{
    int nodes = context->members;
    int ends[nodes];
    int edges[nodes];

    for (int node = 0; node < nodes; node++) {
        ends[node] = node + 1;
        edges[node] = (node + 1) % nodes;
    }
    return MPI_Graph_create(context->parent, nodes, ends, edges, 0, result);
}

static int next_rank(const struct case_context *context, int distance)
{
    return (context->rank + context->size + distance) % context->size;
}

static int create_distributed_ring(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Dist_graph_create(context->parent, 1, &context->rank, (int[]){1},
                                 (int[]){next_rank(context, 1)}, (int[]){1}, MPI_INFO_NULL, 0,
                                 result);
}

static int create_adjacent(const struct case_context *context, MPI_Info info, MPI_Comm *result)
{
    return MPI_Dist_graph_create_adjacent(context->parent, 1, (int[]){next_rank(context, -1)},
                                          (int[]){1}, 1, (int[]){next_rank(context, 1)}, (int[]){1},
                                          info, 0, result);
}

static int create_adjacent_ring(const struct case_context *context, MPI_Comm *result)
{
    return create_adjacent(context, MPI_INFO_NULL, result);
}

static int create_adjacent_ring_with_info(const struct case_context *context, MPI_Comm *result)
{
    MPI_Info info = make_info();
    int error = create_adjacent(context, info, result);

    MPI_Info_free(&info);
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

static int disconnect(const struct case_context *context, MPI_Comm *result)
{
    int error = duplicate(context, result);

    /* If the disconnect fails, the communicator stays in `*result` and the runner frees it. */
    if (error == MPI_SUCCESS)
        MPI_Comm_disconnect(result);
    return error;
}

const struct audit_case constructor_cases[] = {
    {"MPI_Comm_dup", duplicate, ON_WORLD, false},
    {"MPI_Comm_dup:attributes", duplicate, ON_ATTRIBUTES, false},
    {"MPI_Comm_dup:cart", duplicate, ON_CART, false},
    {"MPI_Comm_dup:inter", duplicate, ON_INTER, false},
    {"MPI_Comm_dup_with_info", duplicate_with_info, ON_WORLD, false},
    {"MPI_Comm_idup", start_duplicate, ON_WORLD, false},
    {"MPI_Comm_idup_with_info", start_duplicate_with_info, ON_WORLD, false},
    {"MPI_Comm_split", split, ON_WORLD, false},
    {"MPI_Comm_split:left-out", split, ON_WORLD, true},
    {"MPI_Comm_split:inter", split, ON_INTER, false},
    {"MPI_Comm_split_type", split_by_type, ON_WORLD, false},
    {"MPI_Comm_split_type:left-out", split_by_type, ON_WORLD, true},
    {"MPI_Comm_create", create, ON_WORLD, false},
    {"MPI_Comm_create:left-out", create, ON_WORLD, true},
    {"MPI_Comm_create:inter", create, ON_INTER, false},
    {"MPI_Comm_create_group", create_in_group, ON_WORLD, false},
    {"MPI_Comm_create_group:left-out", create_in_group, ON_CART, true},
    {"MPI_Comm_create_from_group", create_from_group, ON_WORLD, false},
    {"MPI_Cart_create", create_cart, ON_WORLD, false},
    {"MPI_Cart_create:left-out", create_cart, ON_WORLD, true},
    {"MPI_Cart_sub", slice_cart, ON_CART, false},
    {"MPI_Graph_create", create_ring_graph, ON_WORLD, false},
    {"MPI_Graph_create:left-out", create_ring_graph, ON_WORLD, true},
    {"MPI_Dist_graph_create", create_distributed_ring, ON_WORLD, false},
    {"MPI_Dist_graph_create_adjacent", create_adjacent_ring, ON_WORLD, false},
    {"MPI_Dist_graph_create_adjacent:info", create_adjacent_ring_with_info, ON_WORLD, false},
    {"MPI_Intercomm_create", create_inter, ON_HALF, false},
    {"MPI_Intercomm_create_from_groups", create_inter_from_groups, ON_HALF, false},
    {"MPI_Intercomm_merge", merge, ON_INTER, false},
    {"MPI_Comm_free", duplicate, ON_WORLD, false},
    {"MPI_Comm_disconnect", disconnect, ON_WORLD, false},
    {0},
};
