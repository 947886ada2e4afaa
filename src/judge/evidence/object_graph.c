#include "src/judge/evidence/object_graph.h"

enum {
    MAX_DEPTH = 8,
    MAX_NODES = 24
};

static const struct ledger_event *live_object(const Ledger *ledger, uint32_t slot)
{
    const struct ledger_event *object = ledger_event(ledger, slot, RECORD_OBJECT);

    return object && !(object->flags & FLAG_DEAD) ? object : NULL;
}

static struct reachability *reachability_of(const ObjectGraph *graph,
                                            const struct ledger_event *object)
{
    return &graph->by_slot[ledger_slot(graph->ledger, object)];
}

static void count_holders(const ObjectGraph *graph)
{
    const Ledger *ledger = graph->ledger;

    EACH_EVENT (object, ledger, RECORD_OBJECT) {
        if (object->flags & FLAG_DEAD)
            continue;
        reachability_of(graph, object)->handles +=
            (object->flags & (FLAG_HAS_HANDLE | FLAG_INTERNAL)) == FLAG_HAS_HANDLE;
        for (int edge = 0; edge < EDGE_STRONG_COUNT; edge++) {
            if (live_object(ledger, object->object.edges[edge]))
                graph->by_slot[object->object.edges[edge]].holders++;
        }
    }
    EACH_EVENT (handle, ledger, RECORD_HANDLE) {
        if (live_object(ledger, handle->target))
            graph->by_slot[handle->target].handles += !(handle->flags & FLAG_INTERNAL);
    }
    EACH_EVENT (imbalance, ledger, RECORD_IMBALANCE) {
        if (!ledger_event(ledger, imbalance->target, RECORD_OBJECT))
            continue;
        struct reachability *reachability = &graph->by_slot[imbalance->target];
        const struct ledger_event *first =
            ledger_event(ledger, reachability->first_surplus, RECORD_IMBALANCE);
        reachability->excess += imbalance->imbalance.excess;
        if (imbalance->imbalance.excess > 0 && (!first || imbalance->serial < first->serial))
            reachability->first_surplus = ledger_slot(ledger, imbalance);
    }
}

/* Open MPI's components keep activated communicators in private fields that the shim cannot see. If
 * such a communicator has no visible holder, the window, file or communicator that it was made for
 * or from is its possible owner. It counts as lost only once that owner is gone. */
static void find_possible_owners(const ObjectGraph *graph)
{
    EACH_EVENT (object, graph->ledger, RECORD_OBJECT) {
        struct reachability *reachability = reachability_of(graph, object);
        if ((object->flags & (FLAG_ACTIVATED | FLAG_DEAD)) != FLAG_ACTIVATED ||
            reachability->holders)
            continue;
        for (int edge = EDGE_CONTAINER; edge >= EDGE_PARENT && !reachability->possible_owner;
             edge--) {
            if (live_object(graph->ledger, object->object.edges[edge]))
                reachability->possible_owner = object->object.edges[edge];
        }
        if (reachability->possible_owner) {
            reachability->next_owned = graph->by_slot[reachability->possible_owner].first_owned;
            graph->by_slot[reachability->possible_owner].first_owned =
                ledger_slot(graph->ledger, object);
        }
    }
}

static bool is_unreachable(const ObjectGraph *graph, const struct ledger_event *object)
{
    const struct reachability *reachability = reachability_of(graph, object);

    return class_is_counted(object->kind) && object->kind != CLASS_PROC &&
           !(object->flags &
             (FLAG_DEAD | FLAG_INITIAL | FLAG_UNDER_CONSTRUCTION | FLAG_HELD_BY_REQUEST)) &&
           reachability->holders == reachability->lost_holders && !reachability->handles &&
           !reachability->possible_owner;
}

static void count_lost_holders(const ObjectGraph *graph)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();

    EACH_EVENT (object, graph->ledger, RECORD_OBJECT) {
        if (is_unreachable(graph, object))
            g_ptr_array_add(waiting, (void *)object);
    }
    EACH (const struct ledger_event *, holder, waiting) {
        for (int edge = 0; edge < EDGE_STRONG_COUNT; edge++) {
            const struct ledger_event *target =
                live_object(graph->ledger, holder->object.edges[edge]);
            if (target && ++reachability_of(graph, target)->lost_holders &&
                is_unreachable(graph, target))
                g_ptr_array_add(waiting, (void *)target);
        }
    }
}

ObjectGraph *object_graph_new(const Ledger *ledger)
{
    ObjectGraph *graph = g_new(ObjectGraph, 1);

    *graph = (ObjectGraph){ledger, g_new0(struct reachability, ledger->header.slots)};
    count_holders(graph);
    find_possible_owners(graph);
    count_lost_holders(graph);
    return graph;
}

void object_graph_free(ObjectGraph *graph)
{
    g_free(graph->by_slot);
    g_free(graph);
}

bool object_is_lost(const ObjectGraph *graph, const struct ledger_event *object)
{
    const struct reachability *reachability = reachability_of(graph, object);
    bool has_own_surplus = reachability->excess > 0 && object->kind != CLASS_COMMUNICATOR;

    return is_unreachable(graph, object) && (!reachability->holders || has_own_surplus);
}

/* Components keep communicators in fields that the shim cannot see. Windows and files keep groups
 * there, and so does a call that is under way. */
bool is_final_at_exit(const Ledger *ledger, const struct ledger_event *object)
{
    if (!ledger_shows_exit(ledger) || ledger->header.call ||
        (object->kind != CLASS_GROUP && object->kind != CLASS_TOPOLOGY))
        return false;
    EACH_EVENT (other, ledger, RECORD_OBJECT) {
        bool may_hold = other->kind == CLASS_WINDOW || other->kind == CLASS_FILE ||
                        (other->kind == CLASS_COMMUNICATOR && !(other->flags & FLAG_ACTIVATED));
        if (may_hold && !(other->flags & (FLAG_DEAD | FLAG_PREDEFINED)) &&
            (object->kind == CLASS_GROUP || other->kind == CLASS_COMMUNICATOR))
            return false;
    }
    return true;
}

const char *object_name(const Ledger *ledger, const struct ledger_event *object)
{
    if (object->kind == CLASS_PROC)
        return text_printf("proc %u%s", object->object.extent,
                           object->flags & FLAG_OTHER_JOB ? " of another job" : "");
    return ledger_text(ledger, object->object.name);
}

/* Returns the ledger_event of each object that the holder holds, without repeats. Predefined error
 * handlers are left out, because nearly every object holds one. */
static GPtrArray *held_objects(const ObjectGraph *graph, const struct ledger_event *holder)
{
    GPtrArray *held = g_ptr_array_new();

    for (int edge = 0; edge < EDGE_STRONG_COUNT; edge++) {
        const struct ledger_event *target =
            ledger_event(graph->ledger, holder->object.edges[edge], RECORD_OBJECT);
        if (target && target->kind != CLASS_NONE && target->kind < CLASS_COUNT &&
            !g_ptr_array_find(held, target, NULL) &&
            !(target->kind == CLASS_ERRHANDLER && target->flags & FLAG_PREDEFINED))
            g_ptr_array_add(held, (void *)target);
    }
    for (uint32_t owned = reachability_of(graph, holder)->first_owned; owned;
         owned = graph->by_slot[owned].next_owned)
        g_ptr_array_add(held, (void *)&graph->ledger->records[owned].event);
    return held;
}

static bool has_independent_owner(const ObjectGraph *graph, const struct ledger_event *object)
{
    return object->flags & FLAG_INITIAL || reachability_of(graph, object)->handles;
}

static void add_holds(const ObjectGraph *graph, const struct ledger_event *holder, GPtrArray *holds,
                      int depth)
{
    if (!class_is_counted(holder->kind))
        return;
    g_autoptr(GPtrArray) held = held_objects(graph, holder);

    if (holder->kind == CLASS_GROUP)
        tally_add(holds, class_name(CLASS_PROC), holder->object.extent);
    EACH (const struct ledger_event *, target, held) {
        struct reachability *reachability = reachability_of(graph, target);
        if (reachability->counted_in == holds || !class_name(target->kind))
            continue;
        reachability->counted_in = holds;
        tally_add(holds, class_name(target->kind), 1);
        if (depth < MAX_DEPTH && !has_independent_owner(graph, target))
            add_holds(graph, target, holds, depth + 1);
    }
}

void object_add_holds(const ObjectGraph *graph, const struct ledger_event *object, GPtrArray *holds)
{
    add_holds(graph, object, holds, 0);
}

static void draw(const ObjectGraph *graph, const struct ledger_event *object, GPtrArray *nodes,
                 guint holder)
{
    gint64 actual = MAX(object->count, 1);
    Node *node = entity_append_new(nodes, &node_schema);
    guint number = nodes->len;

    *node = (Node){class_name(object->kind), object_name(graph->ledger, object), holder,
                   holder ? actual - reachability_of(graph, object)->excess : 0, actual};
    if (holder && has_independent_owner(graph, object)) {
        node->label = node->label ? node->label : text_of("(shared)");
        return;
    }
    if (object->kind == CLASS_GROUP && object->object.extent)
        *(Node *)entity_append_new(nodes, &node_schema) =
            (Node){class_name(CLASS_PROC), text_of("references"), number, object->object.extent,
                   object->object.extent};
    g_autoptr(GPtrArray) held = held_objects(graph, object);
    EACH (const struct ledger_event *, target, held) {
        if (nodes->len < MAX_NODES)
            draw(graph, target, nodes, number);
    }
}

void object_append_nodes(const ObjectGraph *graph, const struct ledger_event *object,
                         GPtrArray *nodes)
{
    if (class_is_counted(object->kind))
        draw(graph, object, nodes, 0);
}
