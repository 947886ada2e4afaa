/* Finds the errors other than leaked objects in one rank's ledger: wrong reference counts, uses
 * after free, wrong results, swallowed errors and crashes. */
#pragma once

#include "src/judge/evidence/collector.h"
#include "src/judge/evidence/object_graph.h"

void find_errors(const ObjectGraph *graph, Collector *findings);

/* Tells apart the swallowed errors, and the hangs, of one MPI call. It is NULL for the sites of the
 * first revision, whose findings have their ids without it. */
const char *fault_discriminator(const Ledger *ledger, const struct ledger_event *fault);
