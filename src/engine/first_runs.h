/* The first stage of a campaign: the runs without a fault. */
#pragma once

#include "src/engine/task.h"

/* Of Task. Under `run` this is the only one, with its rules. */
GPtrArray *plan_first_runs(const Campaign *campaign, GError **error);
