#include "audit_workload/cases/parents.h"

#include <stdlib.h>
#include <string.h>

#include "audit_workload/cases/refusals.h"
#include "audit_workload/one_host.h"

static MPI_Session parent_session;

static int world_keyval;

static MPI_Group range_of(MPI_Comm communicator, int first, int last)
{
    int range[1][3] = {{first, last, 1}};
    MPI_Group whole = MPI_GROUP_NULL;
    MPI_Group part = MPI_GROUP_NULL;

    MPI_Comm_group(communicator, &whole);
    MPI_Group_range_incl(whole, first <= last, range, &part);
    free_group(&whole);
    return part;
}

MPI_Group first_ranks(MPI_Comm communicator, int count)
{
    return range_of(communicator, 0, count - 1);
}

static int world_size(void)
{
    int size;

    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

int world_middle(void)
{
    return world_size() / 2;
}

bool is_in_lower_half(void)
{
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank < world_middle();
}

MPI_Group world_half(bool lower)
{
    return lower ? first_ranks(MPI_COMM_WORLD, world_middle())
                 : range_of(MPI_COMM_WORLD, world_middle(), world_size() - 1);
}

int join_halves(MPI_Comm half, MPI_Comm *result)
{
    return MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, is_in_lower_half() ? world_middle() : 0, 0,
                                result);
}

void free_group(MPI_Group *group)
{
    if (*group != MPI_GROUP_NULL)
        MPI_Group_free(group);
}

void free_communicator(MPI_Comm *communicator)
{
    /* A fault can make the free fail. The communicator is then still ours, so free it again to
     * avoid a leak of our own. */
    if (*communicator != MPI_COMM_NULL && MPI_Comm_free(communicator) != MPI_SUCCESS)
        MPI_Comm_free(communicator);
}

int free_if_made(int error, MPI_Comm *made)
{
    if (error == MPI_SUCCESS)
        free_communicator(made);
    return error;
}

int disconnect_if_made(int error, MPI_Comm *made)
{
    if (error == MPI_SUCCESS)
        MPI_Comm_disconnect(made);
    return error;
}

int expect_refusal(int error, MPI_Comm *result)
{
    free_if_made(error, result);
    *result = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

MPI_Info make_info(void)
{
    MPI_Info info;

    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    return info;
}

static MPI_Comm make_half(void)
{
    MPI_Group group = world_half(is_in_lower_half());
    MPI_Comm half = MPI_COMM_NULL;

    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &half);
    free_group(&group);
    return half;
}

static MPI_Comm make_inter(void)
{
    MPI_Comm half = make_half();
    MPI_Comm inter = MPI_COMM_NULL;

    join_halves(half, &inter);
    free_communicator(&half);
    return inter;
}

static MPI_Comm make_cart(void)
{
    MPI_Comm cart = MPI_COMM_NULL;

    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){world_size(), 1}, (int[]){0, 0}, 0, &cart);
    return cart;
}

static void ignore_error(MPI_Comm *communicator, int *error, ...)
{
    (void)communicator;
    (void)error;
}

static int copy_attribute(MPI_Comm communicator, int keyval, void *state, void *value, void *copy,
                          int *is_copied)
{
    (void)communicator;
    (void)keyval;
    (void)state;
    *(void **)copy = value;
    *is_copied = 1;
    return MPI_SUCCESS;
}

/* Returns the keyval, for the caller to free. */
static int add_attribute(MPI_Comm communicator)
{
    static int value;
    int keyval;

    MPI_Comm_create_keyval(copy_attribute, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(communicator, keyval, &value);
    return keyval;
}

static MPI_Comm make_decorated(void)
{
    MPI_Comm decorated = MPI_COMM_NULL;
    MPI_Errhandler handler;

    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &decorated);
    MPI_Comm_create_errhandler(ignore_error, &handler);
    MPI_Comm_set_errhandler(decorated, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free_keyval(&(int){add_attribute(decorated)});
    return decorated;
}

static MPI_Comm get_world(void)
{
    return MPI_COMM_WORLD;
}

static MPI_Comm get_self(void)
{
    return MPI_COMM_SELF;
}

static MPI_Comm make_duplicate(void)
{
    MPI_Comm copy = MPI_COMM_NULL;

    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    return copy;
}

static MPI_Comm make_graph(void)
{
    int nodes = world_size();
    int ends[nodes];
    MPI_Comm graph = MPI_COMM_NULL;

    memset(ends, 0, sizeof ends);
    MPI_Graph_create(MPI_COMM_WORLD, nodes, ends, ends, 0, &graph);
    return graph;
}

static MPI_Comm make_distributed_graph(void)
{
    int none = 0;
    MPI_Comm graph = MPI_COMM_NULL;

    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, &none, &none, 0, &none, &none, MPI_INFO_NULL,
                                   0, &graph);
    return graph;
}

int world_of_session(MPI_Session session, MPI_Comm *result)
{
    MPI_Group group = MPI_GROUP_NULL;
    int error = MPI_Group_from_session_pset(session, "mpi://WORLD", &group);

    if (error == MPI_SUCCESS)
        error =
            MPI_Comm_create_from_group(group, "world", MPI_INFO_NULL, MPI_ERRORS_RETURN, result);
    free_group(&group);
    return error;
}

static MPI_Comm make_from_session(void)
{
    MPI_Comm made = MPI_COMM_NULL;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &parent_session);
    world_of_session(parent_session, &made);
    return made;
}

static MPI_Comm make_for_han(void)
{
    one_host_pretend_several(true);
    MPI_Comm made = make_duplicate();
    one_host_pretend_several(false);
    return made;
}

static MPI_Comm make_refusing_copy(void)
{
    MPI_Comm made = make_duplicate();

    refuse_copying(made);
    return made;
}

static MPI_Comm make_refusing_delete(void)
{
    MPI_Comm made = make_duplicate();

    refuse_deleting(made);
    return made;
}

static MPI_Comm decorate_world(void)
{
    MPI_Comm_free_keyval(&(int){add_attribute(MPI_COMM_SELF)});
    world_keyval = add_attribute(MPI_COMM_WORLD);
    return MPI_COMM_WORLD;
}

const struct parent_spec parent_specs[PARENT_KIND_COUNT] = {
    [ON_WORLD] = {"world", NAMED(get_world), 1},
    [ON_ATTRIBUTES] = {"attributes", NAMED(make_decorated), 1},
    [ON_CART] = {"cart", NAMED(make_cart), 1},
    [ON_HALF] = {"half", NAMED(make_half), 2},
    [ON_INTER] = {"inter", NAMED(make_inter), 2},
    [ON_GRAPH] = {"graph", NAMED(make_graph), 1},
    [ON_DIST_GRAPH] = {"dist-graph", NAMED(make_distributed_graph), 1},
    [ON_SELF] = {"self", NAMED(get_self), 1},
    [ON_SESSION] = {"session", NAMED(make_from_session), 1, .needed_symbol = "MPI_Session_init"},
    [ON_HAN] = {"han", NAMED(make_for_han), 2, .needed_symbol = "ompi_comm_split_with_info",
                "OMPI_MCA_coll_han_priority", "100"},
    /* After a death, the launcher's last barrier may never end. MPI_Finalize then has its own. */
    [ON_FAULT_TOLERANT] = {"fault-tolerant", NAMED(make_duplicate), 2,
                           .needed_symbol = "MPIX_Comm_shrink", "OMPI_MCA_async_mpi_finalize", "1"},
    [ON_UNCHECKED] = {"unchecked", NAMED(get_world), 1, .variable = "OMPI_MCA_mpi_param_check",
                      "0"},
    [ON_NO_IDS] = {"no-ids", NAMED(get_self), 1, .is_since_revision_3 = true, .refuses = true},
    [ON_REFUSING_COPY] = {"refusing-copy", NAMED(make_refusing_copy), 1,
                          .is_since_revision_3 = true, .refuses = true},
    [ON_REFUSING_DELETE] = {"refusing-delete", NAMED(make_refusing_delete), 1,
                            .is_since_revision_3 = true, .refuses = true},
    [ON_BASIC_TOPOLOGY] = {"basic", NAMED(get_world), 1, .is_since_revision_3 = true,
                           .variable = "OMPI_MCA_topo", "basic"},
    [ON_OSC_RDMA] = {"rdma", NAMED(get_world), 2, .is_since_revision_3 = true,
                     .variable = "OMPI_MCA_osc", "^sm,ucx,pt2pt,portals4"},
    [ON_OSC_PT2PT] = {"pt2pt", NAMED(get_world), 1, .is_since_revision_3 = true,
                      .variable = "OMPI_MCA_osc", "^sm,ucx,rdma,portals4"},
    [ON_WORLD_ATTRIBUTES] = {"world-attributes", NAMED(decorate_world), 1,
                             .is_since_revision_3 = true},
};

/* Whether or not a rank has died, the survivors go on with a communicator of their own. Whoever has
 * noticed a death revokes the old one, in which others may still be waiting. */
static void recover(MPI_Comm parent)
{
    MPI_Comm survivors = MPI_COMM_NULL;
    int deaths = 0;

    MPIX_Comm_ack_failed(parent, world_size(), &deaths);
    if (deaths > 0)
        MPIX_Comm_revoke(parent);
    free_if_made(MPIX_Comm_shrink(parent, &survivors), &survivors);
}

/* MPI_Finalize has to delete the attributes of MPI_COMM_SELF, but not those of the world. */
static void strip_world(void)
{
    MPI_Comm_delete_attr(MPI_COMM_WORLD, world_keyval);
    MPI_Comm_free_keyval(&world_keyval);
}

void free_parent(enum parent_kind kind, MPI_Comm *parent)
{
    if (kind == ON_WORLD_ATTRIBUTES)
        strip_world();
    if (kind == ON_FAULT_TOLERANT)
        recover(*parent);
    if (*parent != MPI_COMM_WORLD && *parent != MPI_COMM_SELF)
        free_communicator(parent);
    if (kind == ON_SESSION)
        MPI_Session_finalize(&parent_session);
}
