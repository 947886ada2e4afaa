/* Finds the errors of MPI calls that the program has ignored. It compares the way out of the failed
 * call with that of a control run, in which the same call succeeded. */
#pragma once

#include "src/judge/evidence/collector.h"
#include "src/judge/evidence/launch_facts.h"

/* Whether this rank may have ignored its error, so that a control run is worth its time. */
bool may_have_ignored_error(const Ledger *ledger, const struct evidence *evidence);

/* An error of a call that only frees something goes to `warnings`. */
void find_ignored_error(const Ledger *ledger, const struct evidence *evidence, Collector *findings,
                        Collector *warnings);
