#include "src/judge/collector.h"

#include "reports/identity.h"

enum {
    MAX_NAMED_OBJECTS = 64
};

/* The part of a finding that the rank being read has contributed. */
struct share {
    Finding *finding;
    gint64 rank;
    gint64 count;
};

Collector *collector_new(GPtrArray *findings)
{
    Collector *collector = g_new0(Collector, 1);

    collector->findings = findings;
    collector->shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return collector;
}

void collector_free(Collector *collector)
{
    g_hash_table_unref(collector->shares);
    g_free(collector);
}

Finding *finding_new(const Ledger *ledger, enum kind kind, enum owner owner, const char *call,
                     const GPtrArray *stack)
{
    Finding *finding = record_new(&finding_shape);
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
            g_ptr_array_add(finding->stack, record_ref(frame));
    }
    return finding;
}

static int by_value(const void *left, const void *right)
{
    return (*(const gint64 *)left > *(const gint64 *)right) -
           (*(const gint64 *)left < *(const gint64 *)right);
}

void ranks_normalize(GArray *ranks)
{
    guint kept = 0;

    g_array_sort(ranks, by_value);
    for (guint index = 0; index < ranks->len; index++) {
        gint64 rank = g_array_index(ranks, gint64, index);
        if (kept == 0 || g_array_index(ranks, gint64, kept - 1) != rank)
            g_array_index(ranks, gint64, kept++) = rank;
    }
    g_array_set_size(ranks, kept);
}

static void absorb(Finding *into, const Finding *other)
{
    into->count += other->count;
    into->is_growing |= other->is_growing;
    g_array_append_vals(into->ranks, other->ranks->data, other->ranks->len);
    EACH (const Tally *, tally, other->holds)
        tally_add(into->holds, tally->class, tally->count);
    EACH (char *, name, other->objects) {
        if (into->objects->len < MAX_NAMED_OBJECTS && !g_ptr_array_find(into->objects, name, NULL))
            g_ptr_array_add(into->objects, name);
    }
}

void collect(Collector *collector, Finding *finding, const char *aspect)
{
    finding_identify(finding, aspect, collector->spans_calls && finding_is_fatal(finding));
    struct share *share = g_hash_table_lookup(collector->shares, finding->cause);
    if (share) {
        absorb(share->finding, finding);
    } else {
        share = g_new0(struct share, 1);
        share->finding = finding;
        g_hash_table_insert(collector->shares, (char *)finding->cause, share);
        g_ptr_array_add(collector->findings, record_ref(finding));
    }
    share->count = finding->count + (share->rank == finding->subject_rank ? share->count : 0);
    share->rank = finding->subject_rank;
    share->finding->most_per_rank = MAX(share->finding->most_per_rank, share->count);
    record_unref(finding);
}
