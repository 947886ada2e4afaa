/* Plans the first stage of a campaign: the runs without a fault. */
#pragma once

#include "src/engine/base/task.h"

/* Returns a list of Task. `commfault run` has no second stage, so its single task already carries
 * the user's rules. */
GPtrArray *plan_first_runs(const Campaign *campaign, GError **error);
