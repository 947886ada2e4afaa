/* Runs a campaign of any mode, from its plan to its journal. */
#pragma once

#include "src/engine/journal.h"

/* The journal holds the output folder's lock. After an interruption it has what had finished. */
Journal *campaign_execute(const Campaign *campaign, const GPtrArray *suppressions, GError **error);
