/* Turns the changes that a replay recorded into a finding's history. */
#pragma once

#include "src/readers/ledger_reader.h"

bool finding_can_have_history(const Finding *finding);

/* The finding and the ledger of its subject's rank must come from the same replay. */
void history_read(Finding *finding, const Ledger *ledger);
