/* Collects one scenario's findings from all of its ranks, and merges those that have the same dedup
 * key. */
#pragma once

#include "src/readers/ledger_reader.h"

typedef struct {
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
 * finding_identify. All findings of one rank must be added before those of the next. */
void collect(Collector *collector, Finding *finding, const char *discriminator);

/* Sorts the ranks and removes duplicates. */
void ranks_normalize(GArray *ranks);
