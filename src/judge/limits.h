/* Says what made the shim look less than it usually does. docs/limits.md has the details. */
#pragma once

#include "src/readers/ledger_reader.h"

/* Adds a sentence for each limit that the process ran into, unless the list has it. */
void limits_add(GPtrArray *limits, const Ledger *ledger);

/* Returns NULL for a release that commfault knows. */
const char *unknown_release_warning(const char *version);
