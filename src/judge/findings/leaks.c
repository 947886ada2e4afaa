#include "src/judge/findings/leaks.h"

#include "src/judge/evidence/growth.h"

enum {
    MAX_NAMES = 8,
    MAX_ORDINALS = 100,
};

/* Leaked objects with equal keys, which includes the same birth stack, form one group and become
 * one finding. */
struct group_key {
    const char *scope;
    uint32_t call;
    uint32_t stack;
    uint8_t class;
    uint8_t kind;
    uint8_t owner;
    uint8_t is_certain;
    uint32_t zero; /* keys are compared as bytes, so they must have no padding */
};

struct group {
    struct group_key key;
    Finding *finding;
    const char *discriminator;
    const struct ledger_event *first_object;
    const struct ledger_event *first_surplus;
    struct growth growth;
};

struct search {
    const ObjectGraph *graph;
    GHashTable *by_key;
    GPtrArray *groups;
    GHashTable *births; /* each RECORD_BIRTH_NUMBER, by the slot of its object or handle */
};

static guint hash_key(const void *key)
{
    const struct group_key *fields = key;

    return fields->stack * 31 + fields->call + g_direct_hash(fields->scope);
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
    group->finding = finding_new(ledger, key->kind, key->owner, ledger_text(ledger, key->call),
                                 ledger_stack(ledger, key->stack));
    group->finding->class = class_name(key->class);
    group->finding->scope = key->scope;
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

    finding->count++;
    growth_add(&group->growth, ledger, serial);
    if (key->kind == KIND_LEAK)
        object_add_holds(search->graph, object, finding->holds);
    if (object->object.name && finding->objects->len < MAX_NAMES) {
        const char *name = object_name(ledger, object);
        if (name && !g_ptr_array_find(finding->objects, name, NULL))
            g_ptr_array_add(finding->objects, (char *)name);
    }
    return finding;
}

static void add_ordinal(const struct search *search, Finding *finding,
                        const struct ledger_event *lost)
{
    const struct ledger_event *birth = g_hash_table_lookup(
        search->births, GUINT_TO_POINTER(ledger_slot(search->graph->ledger, lost)));

    if (!birth || (finding->ordinals->len > 0 && finding->birth_site != birth->birth.site))
        return;
    gint64 number = birth->birth.number;
    finding->birth_site = birth->birth.site;
    g_array_append_val(finding->ordinals, number);
}

/* The search that excuses a snapshot's handles cannot find those that are numbers: keyvals, and the
 * handles of Fortran. */
static bool is_lost_in_snapshot(const Ledger *ledger, const struct ledger_event *handle)
{
    if (!(ledger->header.flags & LEDGER_SNAPSHOT) || handle->kind == CLASS_KEYVAL)
        return false;
    EACH (const Frame *, frame, ledger_stack(ledger, handle->stack)) {
        if (frame->origin == ORIGIN_BINDING)
            return false;
    }
    return true;
}

static void count_handle(const struct search *search, const struct ledger_event *handle,
                         const struct ledger_event *object)
{
    const Ledger *ledger = search->graph->ledger;
    bool has_other_owners = class_is_counted(object->kind) && handle != object &&
                            (object->flags & (FLAG_INITIAL | FLAG_HAS_HANDLE) ||
                             search->graph->by_slot[ledger_slot(ledger, object)].holders);

    if (!program_must_free(handle, object))
        return;
    bool is_certain =
        ledger->header.state == LEDGER_FINALIZED || is_lost_in_snapshot(ledger, handle);
    struct group_key key = {ledger_scope_at(ledger, handle->serial),
                            handle->call,
                            handle->stack,
                            object->kind,
                            has_other_owners ? KIND_REF_LEAK : KIND_LEAK,
                            OWNER_APPLICATION,
                            is_certain};
    add_ordinal(search, count_leak(search, &key, object, handle->serial), handle);
}

static void count_loss(const struct search *search, const struct ledger_event *object)
{
    const Ledger *ledger = search->graph->ledger;
    const struct ledger_event *surplus =
        ledger_event(ledger, search->graph->by_slot[ledger_slot(ledger, object)].first_surplus,
                     RECORD_IMBALANCE);
    const struct ledger_event *blamed = surplus ? surplus : object;
    bool is_known = ledger->header.state == LEDGER_FINALIZED || blamed->flags & FLAG_FAULTED;
    bool is_certain = is_known || is_final_at_exit(ledger, object);
    Finding *finding = count_leak(search,
                                  &(struct group_key){ledger_scope_at(ledger, blamed->serial),
                                                      blamed->call, object->stack, object->kind,
                                                      KIND_LEAK, OWNER_MPI, is_certain},
                                  object, blamed->serial);

    add_ordinal(search, finding, object);
    finding->revision = is_certain && !is_known ? 3 : 0;
    if (finding->count == 1)
        describe_loss(ledger, finding, object, surplus);
}

static int by_first_birth(const void *left, const void *right)
{
    guint64 first = (*(struct group *const *)left)->growth.first_serial;
    guint64 second = (*(struct group *const *)right)->growth.first_serial;

    return (first > second) - (first < second);
}

void find_leaks(const ObjectGraph *graph, Collector *findings, Collector *live)
{
    const Ledger *ledger = graph->ledger;
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_key, keys_are_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) births = g_hash_table_new(NULL, NULL);
    struct search search = {graph, by_key, groups, births};

    /* A slot may have been reused since, by a later session. */
    EACH_EVENT (birth, ledger, RECORD_BIRTH_NUMBER) {
        if (birth->target < ledger->header.slots &&
            ledger->records[birth->target].event.serial == birth->serial)
            g_hash_table_insert(births, GUINT_TO_POINTER(birth->target), (void *)birth);
    }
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
        GArray *ordinals = group->finding->ordinals;
        ranks_normalize(ordinals);
        g_array_set_size(ordinals, MIN(ordinals->len, MAX_ORDINALS));
        growth_judge(&group->growth, ledger, group->finding);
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
