/* Finds the retain or release behind a wrong reference count, from the changes that a replay with a
 * watchpoint recorded. */
#pragma once

#include "src/judge/blame/suspect.h"
#include "src/judge/evidence/collector.h"

/* The result has no stack if the ledger has no exact history of the object. */
struct suspect suspect_from_history(const Ledger *ledger, const Observation *observation);
