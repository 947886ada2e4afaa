/* Hashes that say whether stored results belong to a campaign. */
#pragma once

#include "src/engine/task.h"

/* Changes when a program or a library that the first runs name is rebuilt or replaced. */
const char *programs_identity(const GPtrArray *first_runs);

/* The same for campaigns whose results may be mixed. */
const char *campaign_identity(const Campaign *campaign);
