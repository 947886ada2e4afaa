#include "preload/holders.h"

#include <limits.h>

#include "preload/balance.h"
#include "preload/layout.h"

/* A dense group with slots that hold no proc yet. */
struct open_group {
    struct object *group;
    struct open_group *prev;
    struct open_group *next;
    int size;
    unsigned char is_unresolved[]; /* a bit for each slot */
};

static struct open_group *open_groups;

static enum holder holder_kind(const struct object *holder)
{
    switch (object_class(holder)) {
    case CLASS_COMMUNICATOR:
        return HOLDER_COMMUNICATORS;
    case CLASS_GROUP:
        return HOLDER_GROUPS;
    case CLASS_PEER:
        return HOLDER_TRANSPORTS;
    default:
        return HOLDER_OTHERS;
    }
}

static void tally(const struct object *holder, struct object *target, int change)
{
    if (object_class(holder) == CLASS_CONTACT)
        target->unconfirmed += change;
    else
        target->held[holder_kind(holder)] += change;
    balance_touch(target);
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
        balance_touch(target);
}

void holders_set_keeper(struct object *communicator, unsigned edge, struct object *keeper)
{
    set_edge(communicator, edge, keeper);
}

static struct object *proc_in(const struct group_view *view, int rank)
{
    void *proc = view->procs[rank];

    return proc && !layout_is_sentinel(proc) ? object_find_exact(CLASS_PROC, proc) : NULL;
}

static size_t open_group_size(int slots)
{
    return sizeof(struct open_group) + (size_t)slots / CHAR_BIT + 1;
}

static bool is_unresolved(const struct object *group, int rank)
{
    return group->open_group &&
           group->open_group->is_unresolved[rank / CHAR_BIT] & 1U << rank % CHAR_BIT;
}

static void flip_unresolved(struct object *group, int size, int rank)
{
    if (!group->open_group) {
        group->open_group = arena_alloc(open_group_size(size));
        group->open_group->group = group;
        group->open_group->size = size;
        DL_APPEND(open_groups, group->open_group);
    }
    group->open_group->is_unresolved[rank / CHAR_BIT] ^= 1U << rank % CHAR_BIT;
}

static void close_group(struct object *group)
{
    if (!group->open_group)
        return;
    DL_DELETE(open_groups, group->open_group);
    arena_free(group->open_group, open_group_size(group->open_group->size));
    group->open_group = NULL;
}

static void count_procs(struct object *group, const struct group_view *view)
{
    for (int rank = 0; rank < view->size; rank++) {
        bool was_unresolved = is_unresolved(group, rank);
        if (group->is_scanned && !was_unresolved)
            continue;
        struct object *proc = proc_in(view, rank);
        if (proc) {
            tally(group, proc, 1);
            group->record->object.extent++;
        }
        if (was_unresolved == (proc != NULL))
            flip_unresolved(group, view->size, rank);
    }
    group->is_scanned = true;
    if (group->record->object.extent == (uint32_t)view->size)
        close_group(group);
}

/* A sparse group should hold none of them, so a change in their counts is worth seeing. */
static void touch_ancestral_procs(struct group_view view)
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
            balance_touch(proc);
    }
}

static void scan_group(struct object *group)
{
    struct group_view view = layout_group(object_address(group));

    if (view.parent)
        touch_ancestral_procs(view);
    else if (view.procs && (!group->is_scanned || group->open_group))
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
        /* An intercommunicator without a local one points at MPI_COMM_NULL, unretained. */
        bool is_placeholder = target && object_class(holder) == CLASS_COMMUNICATOR &&
                              field->class == CLASS_COMMUNICATOR &&
                              object_has(target, FLAG_PREDEFINED);
        if (target && !is_placeholder)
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
        touch_ancestral_procs(view);
    for (int rank = 0; group->is_scanned && view.procs && rank < view.size; rank++) {
        struct object *proc = is_unresolved(group, rank) ? NULL : proc_in(&view, rank);
        if (proc)
            tally(group, proc, -1);
    }
    close_group(group);
}

void holders_drop(struct object *holder)
{
    for (unsigned edge = 0; edge < EDGE_COUNT; edge++)
        set_edge(holder, edge, NULL);
    if (object_class(holder) == CLASS_GROUP)
        uncount_procs(holder);
}

void holders_scan_open_groups(void)
{
    struct open_group *open;
    struct open_group *following;

    DL_FOREACH_SAFE (open_groups, open, following) {
        if (object_is_readable(open->group))
            scan_group(open->group);
    }
}
