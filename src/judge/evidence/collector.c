#include "src/judge/evidence/collector.h"

#include "reports/model/frames.h"
#include "reports/model/identity.h"

enum {
    MAX_NAMED_OBJECTS = 64
};

/* A merged finding, and how much of its count comes from the rank that is being read. */
struct rank_total {
    Finding *finding;
    gint64 rank;
    gint64 count;
};

static void observation_free(void *observation)
{
    entity_unref(((Observation *)observation)->finding);
    g_free(observation);
}

Collector *collector_new(GPtrArray *findings)
{
    Collector *collector = g_new0(Collector, 1);

    collector->observations = g_ptr_array_new_with_free_func(observation_free);
    collector->findings = findings;
    collector->rank_totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return collector;
}

void collector_free(Collector *collector)
{
    g_ptr_array_unref(collector->observations);
    g_hash_table_unref(collector->rank_totals);
    g_free(collector);
}

Finding *finding_new(const Ledger *ledger, enum kind kind, enum owner owner, const char *call,
                     const GPtrArray *stack)
{
    Finding *finding = entity_new(&finding_schema);
    const Frame *first = owner == OWNER_APPLICATION ? first_frame_outside_mpi(stack) : NULL;

    finding->kind = kind;
    finding->owner = owner;
    finding->call = call;
    finding->count = 1;
    finding->subject_rank = MAX(ledger->header.rank, 0);
    g_array_append_val(finding->ranks, finding->subject_rank);
    EACH (const Frame *, frame, stack) {
        first = frame == first ? NULL : first;
        if (!first)
            g_ptr_array_add(finding->stack, entity_ref(frame));
    }
    return finding;
}

static void absorb(Finding *into, const Finding *other)
{
    into->count += other->count;
    if (!into->caused_by && other->caused_by)
        into->caused_by = other->caused_by;
    EACH (const Blame *, blame, other->blames)
        finding_add_blame(into, blame);
    into->is_owner_unknown &= other->is_owner_unknown;
    into->is_growing |= other->is_growing;
    g_array_append_vals(into->ranks, other->ranks->data, other->ranks->len);
    EACH (const Tally *, tally, other->holds)
        tally_add(into->holds, tally->class, tally->count);
    EACH (char *, name, other->objects) {
        if (into->objects->len < MAX_NAMED_OBJECTS && !g_ptr_array_find(into->objects, name, NULL))
            g_ptr_array_add(into->objects, name);
    }
}

Observation *collect(Collector *collector, Finding *finding, const char *discriminator)
{
    finding_identify(finding, discriminator, collector->spans_calls && finding_is_fatal(finding));
    Observation *observation = g_new0(Observation, 1);
    observation->finding = finding;
    g_ptr_array_add(collector->observations, observation);
    return observation;
}

static void merge(Collector *collector, Finding *finding)
{
    struct rank_total *rank_total = g_hash_table_lookup(collector->rank_totals, finding->dedup_key);
    if (rank_total) {
        absorb(rank_total->finding, finding);
    } else {
        rank_total = g_new0(struct rank_total, 1);
        rank_total->finding = finding;
        g_hash_table_insert(collector->rank_totals, (char *)finding->dedup_key, rank_total);
        g_ptr_array_add(collector->findings, entity_ref(finding));
    }
    rank_total->count =
        finding->count + (rank_total->rank == finding->subject_rank ? rank_total->count : 0);
    rank_total->rank = finding->subject_rank;
    rank_total->finding->most_per_rank = MAX(rank_total->finding->most_per_rank, rank_total->count);
}

void collector_merge_rank(Collector *collector)
{
    EACH (const Observation *, observation, collector->observations)
        merge(collector, observation->finding);
    g_ptr_array_set_size(collector->observations, 0);
}
