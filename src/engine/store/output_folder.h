/* Makes, locks and clears the output folder and the folders of single launches in it. Only files
 * that commfault wrote are ever removed. */
#pragma once

#include "reports/support/entity.h"

#define JOURNAL_NAME "commfault-journal.jsonl"
#define LAUNCH_LOG "commfault-job.log"

/* Returns the absolute path of the scenario's folder, which is under OUTPUT/runs. */
char *launch_folder(const char *output, const char *scenario_id);

/* The absolute path of the folder of common/probe_format.h. */
const char *probe_folder(const char *output);

/* Makes a launch's folder, after removing what an earlier launch left in it. */
bool launch_folder_prepare(const char *folder, GError **error);

void launch_folder_remove(const char *folder);

/* Makes the output folder and locks it. Returns the journal's file descriptor, which holds the
 * lock, or -1 on error. With `may_take_another`, a folder that is in use is replaced by the first
 * free one of FOLDER-2, FOLDER-3 and so on. */
int output_folder_lock(const char **folder, bool may_take_another, GError **error);
void output_folder_clear(const char *output);

/* Only for a temporary folder, in which everything is commfault's. */
void output_folder_remove(const char *output);

/* Returns the last lines of the job's output, or NULL if there is none. */
const char *launch_log_tail(const char *folder);

/* Whether this is the output folder of a test that CTest had once, and no longer has. */
bool is_of_removed_test(const char *output);
