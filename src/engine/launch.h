/* Runs tasks, several at a time, and leaves no process behind. */
#pragma once

#include "src/engine/task.h"
#include "src/judge/verdict.h"

struct launch_end {
    const Task *task;
    const char *folder;
    enum ending ending;
    const char *ending_text;
    int exit_status; /* -1 unless it exited */
    bool has_timed_out;
    double seconds;
};

/* Returns false to stop the campaign, as when results cannot be stored. */
typedef bool launch_callback(const struct launch_end *end, void *context);

/* False when it was interrupted or stopped; the tasks that were running then get no callback. */
bool launch_all(const Campaign *campaign, const GPtrArray *tasks, launch_callback *done,
                void *context);

/* The result of a launch that has ended, with the end of its output if it went wrong. */
Report *launch_judge(const Campaign *campaign, const struct launch_end *end);
