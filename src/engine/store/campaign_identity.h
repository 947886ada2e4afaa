/* Hashes that tell whether stored results belong to a campaign, for --resume and for shards. */
#pragma once

#include "src/engine/base/task.h"

/* Returns a hash that changes when a program or library named in the first run's command is rebuilt
 * or replaced. */
const char *programs_identity(const GPtrArray *first_runs);

/* Returns a hash of the settings that decide the scenarios and their results. Results may be
 * combined only if their campaigns have the same hash. */
const char *campaign_identity(const Campaign *campaign);

/* Returns the interned paths of the programs and libraries in the ledgers of a launch, and of the
 * scripts in its command. */
GPtrArray *files_of_launch(const Task *task, const GPtrArray *ledgers);

/* An interned text that changes when the file does; NULL if there is no such file. */
const char *file_stamp(const char *path);
