/* Collects one scenario's findings from all of its ranks, and merges those that have the same dedup
 * key. */
#pragma once

#include "src/readers/ledger_reader.h"

/* A finding as one rank showed it, with what the ledger knows besides. The pointers into the ledger
 * are valid until collector_merge_rank. */
typedef struct {
    Finding *finding;
    guint64 serial;                   /* of the call in which it arose; 0 if that is not known */
    guint64 birth_serial;             /* of the call that made the object concerned; likewise */
    const struct ledger_event *event; /* the record that shows it, or NULL */
    const struct ledger_event *object;
    const GPtrArray *earlier_release; /* of a use after free: the stack of the first release */
} Observation;

typedef struct {
    GPtrArray *observations; /* of the rank that is being read */
    GPtrArray *findings;
    GHashTable *rank_totals; /* by dedup key */
    bool spans_calls;        /* crashes and hangs are grouped across MPI functions */
} Collector;

Collector *collector_new(GPtrArray *findings);
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

/* Returns a new finding with a count of 1 on the ledger's rank. If the application is the owner,
 * the stack starts at the first frame outside Open MPI. */
Finding *finding_new(const Ledger *ledger, enum kind kind, enum owner owner, const char *call,
                     const GPtrArray *stack);

/* Adds the finding, and takes over the caller's reference. For `discriminator`, see
 * finding_identify. The caller fills in the rest of the result. */
Observation *collect(Collector *collector, Finding *finding, const char *discriminator);

/* Merges the observations into the findings. Call it after each rank. */
void collector_merge_rank(Collector *collector);
