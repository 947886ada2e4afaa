/* Implements --history: runs the scenarios of findings again with watchpoints on the reference
 * counts concerned, and stores the changes in the journal. */
#pragma once

#include "src/engine/journal.h"

/* `tasks` maps scenario ids to the Task that ran them. Returns false if it was interrupted. */
bool replay_for_histories(const Campaign *campaign, GHashTable *tasks, Journal *journal);
