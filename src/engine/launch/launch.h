/* Launches the jobs of tasks, several at a time, and makes sure that none of their processes is
 * left running. */
#pragma once

#include "src/engine/base/task.h"
#include "src/judge/verdict.h"

struct launch_end {
    Task *task;
    const char *folder; /* NULL for a forked job */
    const GPtrArray *ledger_paths;
    enum launch_ending ending;
    const char *ending_text;
    int exit_status; /* -1 unless the launcher exited by itself */
    int exit_signal; /* of which it died, unless commfault sent that */
    bool has_timed_out;
    bool was_busy; /* its ranks were still making MPI calls then */
    double seconds;
    const char *unobserved; /* an MPI program that ran without the shim */
    GStrv environment;      /* that the launch command was given */
};

/* Called when a launch has ended. Returns false to stop the campaign, for example because results
 * cannot be stored. */
typedef bool launch_callback(const struct launch_end *end, void *context);

/* How many launches like this one may run side by side. */
guint launches_at_once(const Campaign *campaign, const Task *task);

/* Returns false if a signal or the callback stopped it. Tasks that were still running then get no
 * callback. */
bool launch_all(const Campaign *campaign, const GPtrArray *tasks, launch_callback *done,
                void *context);

/* Judges a launch that has ended. If the outcome is an error, the result includes the last lines of
 * the job's output. */
Report *launch_judge(const Campaign *campaign, const struct launch_end *end);
