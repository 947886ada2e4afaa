/* Runs the control of a scenario that fails an MPI call: the same job, followed from the same call,
 * which succeeds there. By comparing the two, the judge sees whether the error was ignored. */
#pragma once

#include "src/engine/base/task.h"
#include "src/engine/progress.h"

/* Gives each task its `control_paths`. Returns false if it was interrupted. */
bool run_controls(const Campaign *campaign, const GPtrArray *tasks, Progress *progress);
