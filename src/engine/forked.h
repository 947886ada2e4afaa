/* Runs the allocation faults of a one-rank job in forked children of a single launch, which is much
 * faster than a launch for each fault. */
#pragma once

#include "src/engine/task.h"

typedef bool result_callback(const Report *result, void *context);

/* Calls `done` for each task that got a verdict this way. The caller has to launch the others
 * normally. Returns false if it was interrupted, or if `done` returned false. */
bool run_forked(const Campaign *campaign, const GPtrArray *tasks, result_callback *done,
                void *context);
