/* Builds a launch's environment, so that the shim and its settings reach every
 * rank, on this host and on others. */
#pragma once

#include "src/engine/base/task.h"

/* `token` marks the launch's processes; see processes.h. `shares_machine` says that other launches
 * may run at the same time. */
GStrv launch_environment(const Campaign *campaign, const Task *task, const char *folder,
                         const char *token, bool shares_machine);

/* Checks that the shim exists, at a path that the dynamic loader can accept. */
bool shim_is_usable(GError **error);
