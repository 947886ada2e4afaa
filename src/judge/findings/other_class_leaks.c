#include "src/judge/findings/other_class_leaks.h"

#include "common/ompi_facts.h"
#include "inject/calls.h"
#include "reports/model/frames.h"
#include "src/judge/evidence/fault_path.h"

/* The lost objects of one class that were made at one stack. */
struct loss {
    Finding *finding;
    const struct ledger_event *first;
    GHashTable *uncached_calls; /* the numbers of the calls that made those that no cache has */
    bool is_in_faulted_call;
    gint32 most_references;
};

static void loss_free(void *data)
{
    struct loss *loss = data;

    entity_unref(loss->finding);
    g_hash_table_unref(loss->uncached_calls);
    g_free(loss);
}

static const char *class_of(const Ledger *ledger, const struct ledger_event *object)
{
    const char *name = ledger_text(ledger, object->lost.class_name);

    return text_of(name ? ompi_class_in_reports(name) : "object");
}

bool lost_objects_were_sought(const Ledger *ledger)
{
    return ledger->header.state == LEDGER_FINALIZED ||
           ledger->header.flags & LEDGER_SEARCHED_WHEN_STOPPED;
}

const char *lost_object_fate(const Ledger *ledger)
{
    return ledger->header.state == LEDGER_FINALIZED ? "outlived MPI_Finalize"
                                                    : "was out of reach when the job was stopped";
}

const char *lost_object_birth_call(const Ledger *ledger, const struct ledger_event *object)
{
    return object->call ? ledger_text(ledger, object->call)
                        : mpi_call_on(ledger_stack(ledger, object->stack));
}

static struct loss *loss_new(const Ledger *ledger, const struct ledger_event *object)
{
    struct loss *loss = g_new(struct loss, 1);
    const char *retainer = ledger_text(ledger, object->lost.retaining_call);

    *loss = (struct loss){finding_new(ledger, KIND_LEAK, OWNER_MPI,
                                      retainer ? retainer : lost_object_birth_call(ledger, object),
                                      ledger_stack(ledger, object->stack)),
                          object, g_hash_table_new(NULL, NULL)};
    loss->finding->class = class_of(ledger, object);
    loss->finding->count = 0;
    loss->finding->revision = 2;
    loss->finding->detail =
        text_printf("It %s.", object->lost.size ? lost_object_fate(ledger)
                                                : "never went back to its free list");
    return loss;
}

static void add_object(struct loss *loss, const Ledger *ledger, const struct ledger_event *object)
{
    const struct ledger_event *fault = fault_path_in_call(ledger, lost_object_serial(object)).fault;
    bool is_faulted = !(object->lost.caching & CACHED_NEARBY) && fault;

    if (is_faulted && !loss->is_in_faulted_call) {
        loss->first = object;
        loss->finding->revision =
            fault->hit.is_real || ledger->header.state != LEDGER_FINALIZED ? 3 : 2;
    }
    loss->finding->count++;
    loss->is_in_faulted_call |= is_faulted;
    loss->most_references = MAX(loss->most_references, object->count);
    if (!object->lost.caching)
        g_hash_table_add(loss->uncached_calls, GUINT_TO_POINTER(object->lost.call_number));
}

static void *key_of(const struct ledger_event *object)
{
    return GSIZE_TO_POINTER((gsize)object->stack << 32 | object->lost.class_name);
}

static GPtrArray *gather_losses(const Ledger *ledger)
{
    GPtrArray *losses = g_ptr_array_new_with_free_func(loss_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);

    EACH_EVENT (object, ledger, RECORD_LOST_OBJECT) {
        if (object->lost.holder)
            continue;
        if (!g_hash_table_contains(by_key, key_of(object))) {
            g_ptr_array_add(losses, loss_new(ledger, object));
            g_hash_table_insert(by_key, key_of(object), g_ptr_array_index(losses, losses->len - 1));
        }
        add_object(g_hash_table_lookup(by_key, key_of(object)), ledger, object);
    }
    EACH_EVENT (part, ledger, RECORD_LOST_OBJECT) {
        const struct ledger_event *holder =
            ledger_event(ledger, part->lost.holder, RECORD_LOST_OBJECT);
        const struct loss *loss = holder ? g_hash_table_lookup(by_key, key_of(holder)) : NULL;
        if (loss)
            tally_add(loss->finding->holds, class_of(ledger, part), 1);
    }
    return losses;
}

bool lost_object_was_handed_out(const Ledger *ledger, const struct ledger_event *object)
{
    const struct call_spec *spec = call_named(lost_object_birth_call(ledger, object));

    return spec && spec->role == ROLE_MAKES && class_name(spec->class) == class_of(ledger, object);
}

/* The shim's search finds what a leaked object holds by a pointer. An attribute holds its keyval by
 * a number, so a keyval may be a part of any leaked object that can have attributes. */
static bool leak_may_hold_keyvals(const Finding *leak)
{
    return leak->kind == KIND_LEAK &&
           (leak->class == class_name(CLASS_COMMUNICATOR) ||
            leak->class == class_name(CLASS_WINDOW) || leak->class == class_name(CLASS_DATATYPE) ||
            ompi_is_attribute_storage(leak->class));
}

/* A single loss may be a cache's, and harms no program. The audit makes each call once, though. */
static bool is_worth_reporting(const Ledger *ledger, const struct loss *loss)
{
    return loss->is_in_faulted_call ||
           (ledger_is_of_workload(ledger) && !ledger_text(ledger, ledger->header.rules)) ||
           g_hash_table_size(loss->uncached_calls) >= FEWEST_REPEATED_LOSSES ||
           loss->most_references >= FEWEST_REPEATED_LOSSES;
}

void find_other_class_leaks(const Ledger *ledger, Collector *findings, Collector *fault_free_losses)
{
    if (!lost_objects_were_sought(ledger))
        return;
    g_autoptr(GPtrArray) losses = gather_losses(ledger);
    bool keyvals_may_be_held = false;

    EACH (const Observation *, observation, findings->observations)
        keyvals_may_be_held |= leak_may_hold_keyvals(observation->finding);
    EACH (const struct loss *, loss, losses)
        keyvals_may_be_held |= leak_may_hold_keyvals(loss->finding);
    EACH (const struct loss *, loss, losses) {
        if (keyvals_may_be_held && loss->finding->class == class_name(CLASS_KEYVAL))
            continue;
        if (!ledger->header.fired_rules)
            collect(fault_free_losses, entity_copy(loss->finding), NULL);
        if (!is_worth_reporting(ledger, loss))
            continue;
        loss->finding->scope = ledger_scope_at(ledger, lost_object_serial(loss->first));
        Observation *observation = collect(findings, entity_ref(loss->finding), NULL);
        observation->object = loss->first;
        observation->serial = observation->birth_serial = loss->first->serial;
    }
}
