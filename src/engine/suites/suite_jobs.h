/* The command of `commfault run` may be a test suite. This makes a scenario of each MPI job that it
 * has launched, together with the jobs that that one has spawned. */
#pragma once

#include "src/engine/launch/launch.h"

/* Like launch_judge, but the result has parts if there were several jobs, or scopes. `test_names`
 * is from test_names_of. */
Report *judge_jobs(const Campaign *campaign, const struct launch_end *end, GHashTable *test_names);
