/* A task describes one launch: a scenario, and the command and settings to run it with. */
#pragma once

#include "inject/variables.h"
#include "src/input/campaign.h"

#define NEEDS_LAUNCHER "the ranks need the launcher"

#define SKIPS_KNOWN_PLACES                                                                         \
    "At sites such as collective and message, a fault point was skipped if another variant of "    \
    "the call had failed it on the same stack. --repeats fails them all."

typedef struct {
    Scenario *scenario;
    GPtrArray *command;  /* NULL if the scenario is only reported as not reached or not tried */
    GPtrArray *settings; /* NAME=VALUE for the shim, besides the rule and the folder */
    guint rank_count;    /* 0 when it is not known */
    double timeout;      /* 0: none */
    /* Tasks with the same text here can be forked from one job. NULL: it needs a launch. */
    const char *fork_group;
    const char *audit_case;   /* NULL outside an audit */
    unsigned case_flags;      /* of its audit case; see common/workload.h */
    bool is_brief;            /* if it is forked, it runs with VARIABLE_BRIEF */
    bool is_replay;           /* its output is not shown, and its tests do not judge themselves */
    bool is_put_off;          /* the budget is used up, so it is not started */
    bool has_held_handle;     /* the code under test holds one at its point */
    const Frame *caller;      /* that makes the call of its point, or NULL */
    GPtrArray *control_paths; /* the ledgers of its control run, once that has run */
    bool is_serving;          /* it is a fork server, and its ranks are taking orders */
} Task;

Task *task_new(const Campaign *campaign, const char *id, GPtrArray *command, const char *rule);
void task_free(void *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

/* Quotes a word for bash, using only printable characters. */
const char *shell_word(const char *word);

/* Returns the command that repeats a scenario. It names a separate output folder, so that replaying
 * a finding does not overwrite the report that lists it. */
const char *replay_command(const Campaign *campaign, const GPtrArray *command, const char *rule,
                           double timeout);

/* Returns the replay command with the task's own timeout, for a job that timed out. That timeout
 * may be one that commfault chose, and without it the replay might never end. */
const char *task_replay_with_timeout(const Campaign *campaign, const Task *task);

/* Has the replay command run the control too, without which no ignored error shows. */
void task_replay_with_history(const Task *task);

/* Lets the task be forked together with the others of `group`, if the campaign allows that. */
void task_allow_fork(const Campaign *campaign, Task *task, const char *group);

/* Has the report say why the task is not forked, if the campaign would have allowed it. */
void task_refuse_fork(const Campaign *campaign, Task *task, const char *reason);

/* Whether this is an audit's run without a fault, and a point of it at the site is skipped if
 * errors from that site have already been planned for all its return places. */
bool task_skips_known_places(const Campaign *campaign, const Task *task, enum site site);

/* Whether this is a case of an audit without --sites, in which the code of the life cycle has its
 * own allocations failed. */
bool task_takes_own_allocations(const Campaign *campaign, const Task *task);

/* The task is not launched, and the report shows it as not reached, for this reason. */
void task_leave_untried(Task *task, const char *reason);

bool task_runs_workload(const Task *task);

void task_set(Task *task, enum variable variable, const char *value);

/* If the task fails an MPI call, its way out is followed through the program, unless the user has
 * set how far to follow. Returns whether it is. */
bool task_follow_failed_call(Task *task);

/* Appends the rank count to the id, but only if the campaign has several. With a single count, ids
 * then still match a baseline that was made with another count. */
const char *id_with_ranks(const Campaign *campaign, const char *id, guint rank_count);
