/* Says in words which fault fired, and which rule did not. */
#pragma once

#include "src/readers/ledger_reader.h"

/* Gives the scenario the fault's path, site and call. */
void scenario_take_fault(Scenario *scenario, const Ledger *ledger,
                         const struct ledger_event *fault);

/* Returns a note on the first of the rules that has no bit in `fired`, or NULL if all have. A
 * scenario without a site gets that rule's. */
const char *note_unfired_rule(Scenario *scenario, const char *rules, guint fired);
