/* Prints a campaign's fault points instead of running them. */
#pragma once

#include "src/engine/base/task.h"
#include "src/engine/store/journal.h"

/* `plan` has each run without a fault, followed by its faults. */
void print_plan(const Campaign *campaign, const Journal *journal, const GPtrArray *plan,
                guint side_by_side);
