#include "src/judge/leak_findings.h"

enum {
    GROWTH_POINTS = 10,
    MAX_NAMES = 8
};

/* Leaked objects with equal keys, which includes the same birth stack, form one group and become
 * one finding. */
struct group_key {
    uint32_t call;
    uint32_t stack;
    uint8_t class;
    uint8_t kind;
    uint8_t owner;
    uint8_t is_certain;
};

struct group {
    struct group_key key;
    Finding *finding;
    const char *discriminator;
    const struct ledger_event *first_object;
    const struct ledger_event *first_surplus;
    guint64 first_serial;
    guint64 last_serial;
    gint64 births[GROWTH_POINTS];
};

struct search {
    const ObjectGraph *graph;
    GHashTable *by_key;
    GPtrArray *groups;
};

static guint hash_key(const void *key)
{
    return ((const struct group_key *)key)->stack * 31 + ((const struct group_key *)key)->call;
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct group_key)) == 0;
}

static void describe_loss(const Ledger *ledger, Finding *finding, const struct ledger_event *object,
                          const struct ledger_event *surplus)
{
    finding->subject_ordinal = object->object.ordinal;
    finding->actual = MAX(object->count, 1);
    if (!surplus)
        return;
    finding->subject_serial = (gint64)surplus->serial;
    finding->detail = text_printf("It had %d references where its holders account for %d, and so "
                                  "outlived them.",
                                  surplus->imbalance.actual, surplus->imbalance.expected);
    add_labelled_stack(finding->other_stacks, "the surplus arose in",
                       ledger_stack(ledger, surplus->stack));
}

static struct group *group_for(const struct search *search, const struct group_key *key,
                               const struct ledger_event *object)
{
    const Ledger *ledger = search->graph->ledger;
    struct group *group = g_hash_table_lookup(search->by_key, key);

    if (group)
        return group;
    group = g_new0(struct group, 1);
    group->key = *key;
    group->first_object = object;
    if (key->owner == OWNER_MPI)
        group->first_surplus =
            ledger_event(ledger, search->graph->by_slot[ledger_slot(ledger, object)].first_surplus,
                         RECORD_IMBALANCE);
    group->first_serial = G_MAXUINT64;
    group->finding = finding_new(ledger, key->kind, key->owner, ledger_text(ledger, key->call),
                                 ledger_stack(ledger, key->stack));
    group->finding->class = class_name(key->class);
    group->finding->count = 0;
    /* An intercommunicator's local communicator is made by the same function as the
     * intercommunicator, but leaks for other reasons, so it gets a separate finding. */
    if (key->owner == OWNER_MPI && object->flags & FLAG_LOCAL_COMMUNICATOR) {
        group->discriminator = "part";
        group->finding->detail = text_of("It is an intercommunicator's local communicator.");
    }
    if (key->kind == KIND_LEAK)
        object_append_nodes(search->graph, object, group->finding->graph);
    g_hash_table_add(search->by_key, group);
    g_ptr_array_add(search->groups, group);
    return group;
}

static Finding *count_leak(const struct search *search, const struct group_key *key,
                           const struct ledger_event *object, guint64 serial)
{
    const Ledger *ledger = search->graph->ledger;
    struct group *group = group_for(search, key, object);
    Finding *finding = group->finding;
    double birth_fraction = (double)serial / ((double)ledger->header.last_handle_serial + 1);

    finding->count++;
    group->first_serial = MIN(group->first_serial, serial);
    group->last_serial = MAX(group->last_serial, serial);
    group->births[(int)MIN(birth_fraction * GROWTH_POINTS, GROWTH_POINTS - 1)]++;
    if (key->kind == KIND_LEAK)
        object_add_holds(search->graph, object, finding->holds);
    if (object->object.name && finding->objects->len < MAX_NAMES) {
        const char *name = object_name(ledger, object);
        if (name && !g_ptr_array_find(finding->objects, name, NULL))
            g_ptr_array_add(finding->objects, (char *)name);
    }
    return finding;
}

static void count_handle(const struct search *search, const struct ledger_event *handle,
                         const struct ledger_event *object)
{
    const Ledger *ledger = search->graph->ledger;
    bool has_other_owners = class_is_counted(object->kind) && handle != object &&
                            (object->flags & (FLAG_INITIAL | FLAG_HAS_HANDLE) ||
                             search->graph->by_slot[ledger_slot(ledger, object)].holders);

    /* Skip handles that belong to Open MPI, and dead objects. Skip predefined objects too: they
     * cost nothing to keep, and few programs free their handles to them. And a program cannot be
     * blamed for a handle that a fault kept it from freeing. */
    if (handle->flags & FLAG_INTERNAL ||
        object->flags & (FLAG_PREDEFINED | FLAG_DEAD | FLAG_FREE_REFUSED))
        return;
    count_leak(search,
               &(struct group_key){handle->call, handle->stack, object->kind,
                                   has_other_owners ? KIND_REF_LEAK : KIND_LEAK, OWNER_APPLICATION,
                                   ledger->header.state == LEDGER_FINALIZED},
               object, handle->serial);
}

static void count_loss(const struct search *search, const struct ledger_event *object)
{
    const Ledger *ledger = search->graph->ledger;
    const struct ledger_event *surplus =
        ledger_event(ledger, search->graph->by_slot[ledger_slot(ledger, object)].first_surplus,
                     RECORD_IMBALANCE);
    const struct ledger_event *blamed = surplus ? surplus : object;
    bool is_certain = ledger->header.state == LEDGER_FINALIZED || blamed->flags & FLAG_FAULTED;
    Finding *finding = count_leak(search,
                                  &(struct group_key){blamed->call, object->stack, object->kind,
                                                      KIND_LEAK, OWNER_MPI, is_certain},
                                  object, blamed->serial);

    if (finding->count == 1)
        describe_loss(ledger, finding, object, surplus);
}

/* A group is growing if it was still gaining objects when the program made its last handle, that
 * is, if its last birth was at most a few of its average intervals before then. */
static void judge_growth(const Ledger *ledger, const struct group *group)
{
    enum {
        FEWEST = 4,
        MISSED_BIRTHS = 3,
        SLACK = 8
    };
    Finding *finding = group->finding;
    gint64 total = 0;

    if (finding->count < FEWEST)
        return;
    double pace = (double)(group->last_serial - group->first_serial) / (double)(finding->count - 1);
    finding->is_growing = (double)group->last_serial + MISSED_BIRTHS * pace + SLACK >=
                          (double)ledger->header.last_handle_serial;
    for (int point = 0; point < GROWTH_POINTS; point++) {
        total += group->births[point];
        g_array_append_val(finding->growth, total);
    }
}

static int by_first_birth(const void *left, const void *right)
{
    guint64 first = (*(struct group *const *)left)->first_serial;
    guint64 second = (*(struct group *const *)right)->first_serial;

    return (first > second) - (first < second);
}

void find_leaks(const ObjectGraph *graph, Collector *findings, Collector *live)
{
    const Ledger *ledger = graph->ledger;
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, keys_are_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    struct search search = {graph, by_key, groups};

    EACH_EVENT (object, ledger, RECORD_OBJECT) {
        if (object_is_lost(graph, object))
            count_loss(&search, object);
        else if (object->flags & FLAG_HAS_HANDLE)
            count_handle(&search, object, object);
    }
    EACH_EVENT (handle, ledger, RECORD_HANDLE) {
        const struct ledger_event *object = ledger_event(ledger, handle->target, RECORD_OBJECT);
        if (object)
            count_handle(&search, handle, object);
    }
    g_ptr_array_sort(groups, by_first_birth);
    EACH (const struct group *, group, groups) {
        judge_growth(ledger, group);
        /* Such a job cannot finalize, but what used up its ids is a leak all the same. */
        bool has_used_up_ids = ledger->header.flags & LEDGER_OUT_OF_IDS &&
                               group->key.class == CLASS_COMMUNICATOR && group->finding->is_growing;
        Observation *observation =
            collect(group->key.is_certain || has_used_up_ids ? findings : live, group->finding,
                    group->discriminator);
        observation->object = group->first_object;
        observation->event = group->first_surplus;
        observation->birth_serial = group->first_object->serial;
        observation->serial =
            group->first_surplus ? group->first_surplus->serial : group->first_object->serial;
    }
}
