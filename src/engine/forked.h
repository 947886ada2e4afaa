/* Runs a one-rank job's allocation faults in forked children of a single launch. */
#pragma once

#include "src/engine/task.h"

typedef bool result_callback(const Report *result, void *context);

/* Gives a result for each task that could be settled this way; the others need a launch. */
bool run_forked(const Campaign *campaign, const GPtrArray *tasks, result_callback *done,
                void *context);
