/* Judges one scenario: reads its ledgers, collects the findings, and decides the outcome. */
#pragma once

#include "src/judge/evidence/launch_facts.h"

/* Returns a report with the findings and one scenario: a copy of `planned` with its outcome. */
Report *judge_scenario(const Scenario *planned, const struct evidence *evidence);

/* Returns such a report, without findings, for a scenario that did not run. */
Report *result_without_run(const Scenario *planned, enum outcome outcome, const char *note);
