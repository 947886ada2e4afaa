/* The audit's cases for the MPI calls that make a communicator with a topology. */
#include "audit_workload/cases/cases.h"

static int create_cart(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Cart_create(context->parent, 1, &context->members, (int[]){0}, context->reorders,
                           result);
}

static int slice_cart(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Cart_sub(context->parent, (int[]){1, 0}, result);
}

/* A grid without dimensions has one process. */
static int create_point(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Cart_create(context->parent, 0, (int[]){0}, (int[]){0}, 0, result);
}

static int create_impossible_carts(const struct case_context *context, MPI_Comm *result)
{
    expect_refusal(MPI_Cart_create(context->parent, 1, (int[]){0}, (int[]){0}, 0, result), result);
    return expect_refusal(
        MPI_Cart_create(context->parent, 1, (int[]){context->size + 1}, (int[]){0}, 0, result),
        result);
}

static int slice_to_points(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Cart_sub(context->parent, (int[]){0, 0}, result);
}

static int create_ring_graph(const struct case_context *context, MPI_Comm *result)
{
    int nodes = context->members;
    int ends[nodes + 1];
    int edges[nodes + 1];

    for (int node = 0; node < nodes; node++) {
        ends[node] = node + 1;
        edges[node] = (node + 1) % nodes;
    }
    return MPI_Graph_create(context->parent, nodes, ends, edges, context->reorders, result);
}

static int create_oversized_graph(const struct case_context *context, MPI_Comm *result)
{
    struct case_context larger = *context;

    larger.members++;
    return expect_refusal(create_ring_graph(&larger, result), result);
}

static int next_rank(const struct case_context *context, int distance)
{
    return (context->rank + context->size + distance) % context->size;
}

/* MPI_Dist_graph_create receives edges from any source, with tags that the parent's first
 * non-blocking collectives use too. In a loop it can take a message of theirs, and then hangs. */
void pass_edge_tags(MPI_Comm parent)
{
    for (int count = 0; count < 128; count++) {
        MPI_Request request;
        if (MPI_Ibarrier(parent, &request) == MPI_SUCCESS)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static int create_distributed_ring(const struct case_context *context, MPI_Comm *result)
{
    return MPI_Dist_graph_create(context->parent, 1, &context->rank, (int[]){1},
                                 (int[]){next_rank(context, 1)}, (int[]){1}, MPI_INFO_NULL,
                                 context->reorders, result);
}

static int create_adjacent(const struct case_context *context, MPI_Info info, MPI_Comm *result)
{
    return MPI_Dist_graph_create_adjacent(context->parent, 1, (int[]){next_rank(context, -1)},
                                          (int[]){1}, 1, (int[]){next_rank(context, 1)}, (int[]){1},
                                          info, context->reorders, result);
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

static int create_distributed_without_edges(const struct case_context *context, MPI_Comm *result)
{
    MPI_Info info = make_info();
    int none = 0;
    int error =
        MPI_Dist_graph_create(context->parent, 0, &none, &none, &none, &none, info, 0, result);

    MPI_Info_free(&info);
    return error;
}

/* Every rank names an edge from each rank to each, so that all hear of theirs from all. */
static int create_distributed_complete(const struct case_context *context, MPI_Comm *result)
{
    int size = context->size;
    int sources[size];
    int degrees[size];
    int targets[size * size];

    for (int edge = 0; edge < size * size; edge++) {
        targets[edge] = sources[edge % size] = edge % size;
        degrees[edge % size] = size;
    }
    return MPI_Dist_graph_create(context->parent, size, sources, degrees, targets, targets,
                                 MPI_INFO_NULL, 0, result);
}

#define REORDERED (SINCE_REVISION_2 | REORDERS)

const struct audit_case topology_cases[] = {
    {"MPI_Cart_create", NAMED(create_cart), ON_WORLD, 0,
     ANY_INTRA | PARENT(FAULT_TOLERANT) | PARENT(NO_IDS)},
    {"MPI_Cart_create:left-out", NAMED(create_cart), ON_WORLD, LEAVES_ONE_OUT},
    {"MPI_Cart_create:reordered", NAMED(create_cart), ON_WORLD, REORDERED},
    {"MPI_Cart_create:no-dimensions", NAMED(create_point), ON_WORLD, SINCE_REVISION_2},
    {"MPI_Cart_create:impossible", NAMED(create_impossible_carts), ON_UNCHECKED,
     SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Cart_create:left-out-no-ids", NAMED(create_cart), ON_WORLD,
     ALL_WITHOUT_IDS | LEAVES_ONE_OUT},
    {"MPI_Cart_create:repeated", NAMED(create_cart), ON_WORLD, REPEATED},
    {"MPI_Cart_sub", NAMED(slice_cart), ON_CART},
    {"MPI_Cart_sub:no-dimensions", NAMED(slice_to_points), ON_CART, SINCE_REVISION_2},
    {"MPI_Cart_sub:no-ids", NAMED(slice_cart), ON_CART, ALL_WITHOUT_IDS},
    {"MPI_Graph_create", NAMED(create_ring_graph), ON_WORLD, 0, ANY_INTRA | PARENT(NO_IDS)},
    {"MPI_Graph_create:left-out", NAMED(create_ring_graph), ON_WORLD, LEAVES_ONE_OUT},
    {"MPI_Graph_create:nobody", NAMED(create_ring_graph), ON_WORLD,
     SINCE_REVISION_2 | LEAVES_ALL_OUT},
    {"MPI_Graph_create:reordered", NAMED(create_ring_graph), ON_WORLD, REORDERED},
    {"MPI_Graph_create:impossible", NAMED(create_oversized_graph), ON_UNCHECKED,
     SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Dist_graph_create", NAMED(create_distributed_ring), ON_WORLD, SENDS_EDGES,
     ANY_INTRA | PARENT(NO_IDS) | PARENT(BASIC_TOPOLOGY)},
    {"MPI_Dist_graph_create:reordered", NAMED(create_distributed_ring), ON_WORLD,
     REORDERED | SENDS_EDGES},
    {"MPI_Dist_graph_create:no-edges", NAMED(create_distributed_without_edges), ON_WORLD,
     SINCE_REVISION_2},
    {"MPI_Dist_graph_create:complete", NAMED(create_distributed_complete), ON_WORLD,
     SINCE_REVISION_2 | SENDS_EDGES},
    {"MPI_Dist_graph_create:repeated", NAMED(create_distributed_ring), ON_WORLD,
     REPEATED | SENDS_EDGES},
    {"MPI_Dist_graph_create_adjacent", NAMED(create_adjacent_ring), ON_WORLD, 0,
     ANY_INTRA | PARENT(NO_IDS)},
    {"MPI_Dist_graph_create_adjacent:info", NAMED(create_adjacent_ring_with_info), ON_WORLD},
    {"MPI_Dist_graph_create_adjacent:reordered", NAMED(create_adjacent_ring), ON_WORLD, REORDERED},
    {0},
};
