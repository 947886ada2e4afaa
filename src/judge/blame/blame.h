/* Finds the place that has to change for each finding of one rank. docs/findings.md lists the
 * rules. */
#pragma once

#include "src/judge/evidence/collector.h"

/* Adds a Blame to each observation's finding. With `knows_success_path`, the job has also run
 * without a fault, so a finding that is left must have come from the fault. */
void blame_observations(const Ledger *ledger, const GPtrArray *observations,
                        bool knows_success_path);

/* For the hang that the job turns out to be in, if this rank is still waiting. */
Blame *blame_hang(const Ledger *ledger, const Finding *hang);
