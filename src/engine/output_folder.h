/* The layout of an output folder. Only files that commfault wrote are ever removed from it. */
#pragma once

#include "reports/support/entity.h"

#define JOURNAL_NAME "commfault-journal.jsonl"
#define LAUNCH_LOG "commfault-job.log"

/* An absolute path, under OUTPUT/runs. */
char *launch_folder(const char *output, const char *scenario_id);

/* Makes it, without what an earlier launch left. */
bool launch_folder_prepare(const char *folder, GError **error);

void launch_folder_remove(const char *folder);

/* Makes it, and returns its journal's descriptor, which holds the lock; or -1. */
int output_folder_lock(const char *folder, GError **error);
void output_folder_clear(const char *output);

/* The last lines of the job's output, or NULL. */
const char *launch_log_tail(const char *folder);
