/* Wrong counts, uses of the dead, wrong answers, swallowed errors and crashes on one rank. */
#pragma once

#include "src/judge/collector.h"
#include "src/judge/object_graph.h"

void find_errors(const ObjectGraph *graph, Collector *findings);

/* The rank's most recent fault, or NULL. */
const struct ledger_event *last_fault(const Ledger *ledger);

/* One cause, one finding: what merely follows from another finding becomes part of that one. */
void fold_consequences(GPtrArray *findings);
