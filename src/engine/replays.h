/* Runs scenarios again to learn what their first run could not show: the history of a reference
 * count, and the way out of the program's own functions. Both cost too much to record always. */
#pragma once

#include "src/engine/progress.h"
#include "src/engine/store/journal.h"
#include "src/readers/source_files.h"

/* `tasks` maps a scenario's id to its Task. Returns false if it was interrupted. */
bool replay_findings(const Campaign *campaign, GHashTable *tasks, Journal *journal,
                     Progress *progress, Sources *sources);
