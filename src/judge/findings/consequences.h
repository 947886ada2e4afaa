/* Finds the observations that merely follow from another on the same rank, such as the crash after
 * a use after free. */
#pragma once

#include "src/judge/evidence/collector.h"

/* Sets `caused_by` to the cause's dedup key. The two must concern the same object or the same call.
 */
void link_consequences(const GPtrArray *observations);

/* The same for one observation that is not in the list. */
void link_consequence(const Observation *effect, const GPtrArray *observations);
