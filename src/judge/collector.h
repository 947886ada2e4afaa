/* Gathers one scenario's findings over its ranks. */
#pragma once

#include "src/readers/ledger_reader.h"

typedef struct {
    GPtrArray *findings;
    GHashTable *rank_totals; /* by cause */
    bool spans_calls;   /* crashes and hangs are grouped across MPI functions */
} Collector;

Collector *collector_new(GPtrArray *findings);
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

/* A finding of one object on the ledger's rank. The program's findings start at its own frames. */
Finding *finding_new(const Ledger *ledger, enum kind kind, enum owner owner, const char *call,
                     const GPtrArray *stack);

/* Takes the finding over. For `aspect`, see finding_identify. Ranks must come one after another. */
void collect(Collector *collector, Finding *finding, const char *discriminator);

/* Sorts, and drops repeats. */
void ranks_normalize(GArray *ranks);
