/* Builds a launch's command line and environment, so that the shim and its settings reach every
 * rank, on this host and on others. */
#pragma once

#include "src/engine/task.h"

typedef struct {
    GStrv argv;
    GStrv environment;
} Invocation;

void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* `token` marks the launch's processes; see processes.h. `shares_machine` says that other launches
 * may run at the same time. */
Invocation invocation_for(const Campaign *campaign, const Task *task, const char *folder,
                          const char *token, bool shares_machine);

/* Checks that the shim exists, at a path that the dynamic loader can accept. */
bool shim_is_usable(GError **error);
