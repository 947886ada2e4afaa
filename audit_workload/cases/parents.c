#include "audit_workload/cases/parents.h"

#include <stddef.h>

static MPI_Group range_of(MPI_Comm communicator, int first, int last)
{
    int range[1][3] = {{first, last, 1}};
    MPI_Group whole = MPI_GROUP_NULL;
    MPI_Group part = MPI_GROUP_NULL;

    MPI_Comm_group(communicator, &whole);
    MPI_Group_range_incl(whole, 1, range, &part);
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

static MPI_Comm make_decorated(void)
{
    static int value;
    MPI_Comm decorated = MPI_COMM_NULL;
    MPI_Errhandler handler;
    int keyval;

    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &decorated);
    MPI_Comm_create_errhandler(ignore_error, &handler);
    MPI_Comm_set_errhandler(decorated, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_keyval(copy_attribute, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(decorated, keyval, &value);
    MPI_Comm_free_keyval(&keyval);
    return decorated;
}

MPI_Comm make_parent(enum parent_kind kind)
{
    switch (kind) {
    case ON_ATTRIBUTES:
        return make_decorated();
    case ON_CART:
        return make_cart();
    case ON_HALF:
        return make_half();
    case ON_INTER:
        return make_inter();
    default:
        return MPI_COMM_WORLD;
    }
}
