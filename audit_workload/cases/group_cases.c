/* The audit's cases for the MPI calls that make and compare groups. */
#include "audit_workload/cases/cases.h"

enum {
    INCLUDED,
    EXCLUDED,
    IN_RANGE,
    OUT_OF_RANGE,
    EMPTY,
    UNION,
    INTERSECTION,
    DIFFERENCE,
    MADE
};

static int operate_on_groups(const struct case_context *context, MPI_Comm *result)
{
    int last = context->size - 1;
    int range[1][3] = {{last, 0, -1}};
    MPI_Group all;
    MPI_Group made[MADE];
    int answer;
    int error = MPI_Comm_group(context->parent, &all);

    *result = MPI_COMM_NULL;
    if (error)
        return error;
    for (int index = 0; index < MADE; index++)
        made[index] = MPI_GROUP_NULL;
    error = MPI_Group_incl(all, 1, &last, &made[INCLUDED]) ||
            MPI_Group_excl(all, 1, &last, &made[EXCLUDED]) ||
            MPI_Group_range_incl(all, 1, range, &made[IN_RANGE]) ||
            MPI_Group_range_excl(all, 1, (int[][3]){{0, 0, 1}}, &made[OUT_OF_RANGE]) ||
            MPI_Group_difference(made[INCLUDED], all, &made[EMPTY]) ||
            MPI_Group_union(made[INCLUDED], made[EXCLUDED], &made[UNION]) ||
            MPI_Group_intersection(all, made[INCLUDED], &made[INTERSECTION]) ||
            MPI_Group_difference(all, made[INCLUDED], &made[DIFFERENCE]) ||
            MPI_Group_translate_ranks(all, 1, &last, made[IN_RANGE], &answer) ||
            MPI_Group_compare(all, made[UNION], &answer);
    for (int index = 0; index < MADE; index++)
        free_group(&made[index]);
    free_group(&all);
    return error;
}

/* Enough for Open MPI's table of groups to grow. */
static int make_many_groups(const struct case_context *context, MPI_Comm *result)
{
    enum {
        MANY = 200
    };
    MPI_Group all;
    MPI_Group made[MANY];
    int count = 0;
    int error = MPI_Comm_group(context->parent, &all);

    *result = MPI_COMM_NULL;
    if (error)
        return error;
    while (count < MANY && !(error = MPI_Group_union(all, all, &made[count])))
        count++;
    while (count > 0)
        free_group(&made[--count]);
    free_group(&all);
    return error;
}

static int make_empty_groups(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group none = first_ranks(context->parent, 0);
    MPI_Group made[] = {MPI_GROUP_NULL, MPI_GROUP_NULL};
    int error =
        MPI_Group_union(none, none, &made[0]) || MPI_Group_intersection(none, none, &made[1]);

    *result = MPI_COMM_NULL;
    free_group(&made[0]);
    free_group(&made[1]);
    free_group(&none);
    return error;
}

static int get_remote_group(const struct case_context *context, MPI_Comm *result)
{
    MPI_Group remote = MPI_GROUP_NULL;
    int error = MPI_Comm_remote_group(context->parent, &remote);

    *result = MPI_COMM_NULL;
    free_group(&remote);
    return error;
}

const struct audit_case group_cases[] = {
    {"MPI_Group_*", NAMED(operate_on_groups), ON_WORLD},
    {"MPI_Group_*:many", NAMED(make_many_groups), ON_WORLD, SINCE_REVISION_2},
    {"MPI_Group_*:empty", NAMED(make_empty_groups), ON_WORLD, SINCE_REVISION_3},
    {"MPI_Comm_remote_group", NAMED(get_remote_group), ON_INTER},
    {0},
};
