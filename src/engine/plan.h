/* Turns a campaign into tasks: first the runs without a fault, then the faults of each. */
#pragma once

#include "src/engine/task.h"

/* Of Task. Under `run` this is the only one, with its rules. */
GPtrArray *plan_first_runs(const Campaign *campaign, GError **error);

/* Appends the tasks that follow from a first run that went well, and took so many seconds. */
bool plan_faults(const Campaign *campaign, const Task *unharmed, const Scenario *outcome,
                 double seconds, GPtrArray *tasks, GError **error);

/* Changes when a program or a library that the first runs name is rebuilt or replaced. */
const char *programs_identity(const GPtrArray *first_runs);

/* The same for campaigns whose results may be mixed. */
const char *campaign_identity(const Campaign *campaign);
