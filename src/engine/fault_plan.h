/* The second stage of a campaign: the faults that follow from each run without one. */
#pragma once

#include "src/engine/task.h"

/* Appends the tasks that follow from a first run that went well, and took so many seconds. */
bool plan_faults(const Campaign *campaign, const Task *fault_free_run, const Scenario *outcome,
                 double seconds, GPtrArray *tasks, GError **error);
