#include "preload/model/holders.h"

#include <limits.h>

#include "preload/ompi/layout.h"
#include "preload/ompi/retain_rules.h"

/* A dense group with unresolved slots: slots that hold a sentinel or nothing instead of a proc. */
struct unresolved_group {
    struct object *group;
    struct unresolved_group *prev;
    struct unresolved_group *next;
    int size;
    unsigned char is_unresolved[]; /* a bit for each slot */
};

static struct unresolved_group *unresolved_groups;

static void tally(const struct object *holder, struct object *target, int change)
{
    const struct retain_rules *rules = retain_rules_of(object_class(holder));

    if (rules->retains_on_some_paths)
        target->unconfirmed_contacts += change;
    else
        target->holder_counts[rules->counts_as] += change;
    object_mark_for_check(target);
}

static void move_edge(struct object *holder, unsigned edge, struct object *target)
{
    uint32_t *slot = &holder->record->object.edges[edge];
    struct object *previous = *slot ? object_at(*slot) : NULL;
    bool is_strong = edge < EDGE_STRONG_COUNT;

    if (target && is_strong)
        tally(holder, target, 1);
    if (previous && is_strong)
        tally(holder, previous, -1);
    *slot = object_pin(target) ? target->slot : 0;
    object_unpin(previous);
}

static inline void set_edge(struct object *holder, unsigned edge, struct object *target)
{
    if (holder->record->object.edges[edge] != (target ? target->slot : 0))
        move_edge(holder, edge, target);
    else if (target)
        object_mark_for_check(target);
}

void holders_set_possible_owner(struct object *communicator, unsigned edge, struct object *owner)
{
    set_edge(communicator, edge, owner);
}

void holders_mark_held(const struct object *holder)
{
    for (unsigned edge = 0; edge < EDGE_STRONG_COUNT; edge++) {
        if (holder->record->object.edges[edge])
            object_mark_for_check(object_at(holder->record->object.edges[edge]));
    }
}

static struct object *proc_in(const struct group_view *view, int rank)
{
    void *proc = view->procs[rank];

    return proc && !layout_is_sentinel(proc) ? object_find_exact(CLASS_PROC, proc) : NULL;
}

static size_t unresolved_group_size(int slots)
{
    return sizeof(struct unresolved_group) + (size_t)slots / CHAR_BIT + 1;
}

static bool is_unresolved(const struct object *group, int rank)
{
    return group->unresolved_group &&
           group->unresolved_group->is_unresolved[rank / CHAR_BIT] & 1U << rank % CHAR_BIT;
}

static void flip_unresolved(struct object *group, int size, int rank)
{
    if (!group->unresolved_group) {
        group->unresolved_group = arena_alloc(unresolved_group_size(size));
        group->unresolved_group->group = group;
        group->unresolved_group->size = size;
        DL_APPEND(unresolved_groups, group->unresolved_group);
    }
    group->unresolved_group->is_unresolved[rank / CHAR_BIT] ^= 1U << rank % CHAR_BIT;
}

static void forget_unresolved(struct object *group)
{
    if (!group->unresolved_group)
        return;
    DL_DELETE(unresolved_groups, group->unresolved_group);
    arena_free(group->unresolved_group, unresolved_group_size(group->unresolved_group->size));
    group->unresolved_group = NULL;
}

static void count_procs(struct object *group, const struct group_view *view)
{
    for (int rank = 0; rank < view->size; rank++) {
        bool was_unresolved = is_unresolved(group, rank);
        if (group->procs_are_counted && !was_unresolved)
            continue;
        struct object *proc = proc_in(view, rank);
        if (proc) {
            tally(group, proc, 1);
            group->record->object.extent++;
        }
        if (was_unresolved == (proc != NULL))
            flip_unresolved(group, view->size, rank);
    }
    group->procs_are_counted = true;
    if (group->record->object.extent == (uint32_t)view->size)
        forget_unresolved(group);
}

/* A sparse group must not retain or release the procs of the dense group that it derives from. They
 * are marked for a check, so that a group that does is caught. */
static void mark_procs_of_dense_ancestor(struct group_view view)
{
    while (view.parent) {
        const struct object *parent = object_find_exact(CLASS_GROUP, view.parent);
        if (!parent || !object_is_readable(parent))
            return;
        view = layout_group(view.parent);
    }
    for (int rank = 0; view.procs && rank < view.size; rank++) {
        struct object *proc = proc_in(&view, rank);
        if (proc)
            object_mark_for_check(proc);
    }
}

static void scan_group(struct object *group)
{
    struct group_view view = layout_group(object_address(group));

    if (view.parent)
        mark_procs_of_dense_ancestor(view);
    else if (view.procs && (!group->procs_are_counted || group->unresolved_group))
        count_procs(group, &view);
}

void holders_scan(struct object *holder)
{
    struct field fields[MAX_FIELDS];
    size_t field_count = layout_fields(object_class(holder), object_address(holder), fields);
    unsigned edge = 0;

    for (size_t index = 0; index < field_count && edge < EDGE_STRONG_COUNT; index++) {
        const struct field *field = &fields[index];
        struct object *target = field->value ? object_find_exact(field->class, field->value) : NULL;
        if (target &&
            field_retains(object_class(holder), field->class, object_has(target, FLAG_PREDEFINED)))
            set_edge(holder, edge++, target);
    }
    while (edge < EDGE_STRONG_COUNT)
        set_edge(holder, edge++, NULL);
    if (object_class(holder) == CLASS_GROUP)
        scan_group(holder);
}

static void uncount_procs(struct object *group)
{
    struct group_view view = layout_group(object_address(group));

    if (view.parent)
        mark_procs_of_dense_ancestor(view);
    for (int rank = 0; group->procs_are_counted && view.procs && rank < view.size; rank++) {
        struct object *proc = is_unresolved(group, rank) ? NULL : proc_in(&view, rank);
        if (proc)
            tally(group, proc, -1);
    }
    forget_unresolved(group);
}

void holders_drop(struct object *holder)
{
    for (unsigned edge = 0; edge < EDGE_COUNT; edge++)
        set_edge(holder, edge, NULL);
    if (object_class(holder) == CLASS_GROUP)
        uncount_procs(holder);
}

void holders_scan_unresolved_groups(void)
{
    struct unresolved_group *unresolved;
    struct unresolved_group *following;

    DL_FOREACH_SAFE (unresolved_groups, unresolved, following) {
        if (object_is_readable(unresolved->group))
            scan_group(unresolved->group);
    }
}
