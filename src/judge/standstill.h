/* Judges a job that commfault had to stop: it has timed out, waits as the fault makes it, or hangs.
 */
#pragma once

#include "src/judge/evidence/collector.h"
#include "src/judge/evidence/launch_facts.h"
#include "src/judge/rank_outcomes.h"

/* The hang is prepared while the ledgers are read. It is reported only if the job turns out to have
 * hung. */
struct standstill {
    Finding *hang;
    const char *discriminator;
    bool has_fault;     /* the hang's call and stack are those of a fault */
    unsigned suspicion; /* of the rank from which its blame is */
};

void standstill_clear(struct standstill *standstill);

/* Call it for each rank of such a job, while `findings` still has that rank's observations. */
void standstill_add_rank(struct standstill *standstill, const Ledger *ledger,
                         const Collector *findings);

void standstill_judge(struct standstill *standstill, const struct evidence *evidence,
                      RankOutcomes *outcomes, Scenario *scenario, Collector *findings);
