/* Finds the errors other than leaked objects in one rank's ledger: wrong reference counts, uses
 * after free, wrong results, swallowed errors and crashes. */
#pragma once

#include "src/judge/collector.h"
#include "src/judge/object_graph.h"

void find_errors(const ObjectGraph *graph, Collector *findings);

/* Returns the rank's most recent fault, or NULL. */
const struct ledger_event *last_fault(const Ledger *ledger);

/* Tells apart the swallowed errors, and the hangs, of one MPI call. It is NULL for the sites of the
 * first revision, whose findings have their ids without it. */
const char *fault_discriminator(const Ledger *ledger, const struct ledger_event *fault);

/* Whether a call that succeeds in spite of this fault has swallowed an error. */
bool fault_must_be_reported(const Ledger *ledger, const struct ledger_event *fault);
