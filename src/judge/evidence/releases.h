/* Reads how the success path gave objects up. */
#pragma once

#include "src/readers/ledger_reader.h"

/* Adds a Release for each stack that the list does not have. */
void releases_add(GPtrArray *releases, const Ledger *ledger);
