/* Works out how a job ended, from what each of its ranks has recorded. */
#pragma once

#include "src/judge/evidence/launch_facts.h"
#include "src/readers/ledger_reader.h"

/* Gives the scenario the ending of this rank, unless it has a graver one already. */
void ending_add_rank(Scenario *scenario, const Ledger *ledger, const struct evidence *evidence);
