/* One launch: a scenario and how to run it. */
#pragma once

#include "inject/variables.h"
#include "src/input/campaign.h"

typedef struct {
    Scenario *scenario;
    GPtrArray *command;  /* NULL for a site that the unharmed run never reached */
    GPtrArray *settings; /* NAME=VALUE for the shim, besides the rule and the folder */
    guint rank_count;    /* 0 when it is not known */
    double timeout;      /* 0: none */
    bool forks;          /* its rule is applied in forked children, not in the job itself */
    guint forked_nth;    /* its allocation, if it can be forked off the unharmed run; or 0 */
} Task;

Task *task_new(const Campaign *campaign, const char *id, GPtrArray *command, const char *rule);
void task_free(void *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

/* For a job that only a timeout ends, which may be one that the user did not give. */
const char *task_replay_with_timeout(const Campaign *campaign, const Task *task);

bool task_runs_workload(const Task *task);

void task_set(Task *task, enum variable variable, const char *value);

/* With one rank count, ids leave it out, so that a baseline from another count still matches. */
const char *id_with_ranks(const Campaign *campaign, const char *id, guint rank_count);
