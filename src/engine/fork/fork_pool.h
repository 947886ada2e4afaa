/* Runs scenarios on fork servers, which is much faster than a launch for each. */
#pragma once

#include "src/engine/launch/launch.h"

typedef bool result_callback(const struct launch_end *end, const Report *result, void *context);

/* Takes the tasks that have a `fork_group`, and calls `done` for each that got a verdict. The
 * caller has to launch the others, whose scenarios say why in `not_forked`. Returns false if it was
 * interrupted, or if `done` returned false. */
bool run_forked(const Campaign *campaign, const GPtrArray *tasks, result_callback *done,
                void *context);
