/* Replays findings with watchpoints on the counts concerned, and journals their histories. */
#pragma once

#include "src/engine/journal.h"

/* `tasks` maps scenario ids to the Task that ran them. False when interrupted. */
bool replay_for_histories(const Campaign *campaign, GHashTable *tasks, Journal *journal);
