/* Gets the shim and its settings to every rank, on this host and on others. */
#pragma once

#include "src/engine/task.h"

typedef struct {
    GStrv argv;
    GStrv environment;
} Invocation;

void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* `shares_machine`: other launches run beside this one. */
Invocation invocation_for(const Campaign *campaign, const Task *task, const char *folder,
                          const char *token, bool shares_machine);

/* Whether the shim is there, at a path that the loader can be given. */
bool shim_is_usable(GError **error);
