/* Plans the second stage of a campaign: the scenarios with a fault, which are derived from each run
 * without a fault. */
#pragma once

#include "src/engine/base/task.h"

/* What the plans for all the runs of one campaign share. */
struct plan_context {
    GHashTable *failed_places; /* a set, empty at first */
    const GPtrArray *changed_lines;
};

/* Appends to `tasks` the faults for one finished run without a fault, and notes in that run's
 * scenario what was searched and skipped. `seconds` is how long the run took; the faults' timeout
 * is derived from it if the run had none. */
bool plan_faults(const Campaign *campaign, const Task *fault_free_run, const Scenario *outcome,
                 double seconds, const struct plan_context *context, GPtrArray *tasks,
                 GError **error);

/* Puts first the points at which the code under test holds a handle. Among those, and among the
 * others, the first point of each line comes first. */
void plan_order_by_worth(GPtrArray *faults);
