#include "preload/members.h"

#include "preload/objects.h"
#include "preload/symbols.h"

static int (*translate_ranks)(const void *from, int count, const int *ranks, const void *to,
                              int *results);

void members_start(void)
{
    translate_ranks = symbol_next("ompi_group_translate_ranks");
}

int members_count(const void *group)
{
    const struct object *object = object_find_exact(CLASS_GROUP, group);

    return object && object_is_readable(object) ? layout_group(group).size : 0;
}

struct proc_name members_name(const void *group, int rank)
{
    struct group_view view = layout_group(group);

    /* From a sparse group to its parent this is arithmetic alone, and safe under the guard. */
    while (view.parent && translate_ranks) {
        int own_rank = rank;
        translate_ranks(group, 1, &own_rank, view.parent, &rank);
        group = view.parent;
        view = layout_group(group);
    }
    if (!view.procs || rank < 0 || rank >= view.size || !view.procs[rank])
        return (struct proc_name){0};
    return layout_proc_name(view.procs[rank]);
}
