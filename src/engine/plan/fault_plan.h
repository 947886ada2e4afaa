/* Plans the second stage of a campaign: the scenarios with a fault, which are derived from each run
 * without a fault. */
#pragma once

#include "src/engine/base/task.h"

/* Appends to `tasks` the faults for one finished run without a fault. `seconds` is how long that
 * run took; the faults' timeout is derived from it if the run had none. `failed_places` is a set
 * that all the calls for one campaign share. */
bool plan_faults(const Campaign *campaign, const Task *fault_free_run, const Scenario *outcome,
                 double seconds, GHashTable *failed_places, GPtrArray *tasks, GError **error);
