/* Judges one scenario: reads its ledgers, collects the findings, and decides the outcome. */
#pragma once

#include "reports/model/model.h"

enum ending {
    ENDING_UNKNOWN, /* commfault did not launch the job, or it is still running */
    ENDING_SUCCESS,
    ENDING_FAILURE,
    ENDING_STOPPED, /* commfault stopped the job, because it stood still or timed out */
};

struct evidence {
    const GPtrArray *ledger_paths; /* sorted by job and rank */
    enum ending ending;
    const char *ending_text;     /* how the launcher ended */
    const char *memcheck_folder; /* NULL without Valgrind */
    bool has_timed_out;
    bool was_busy;      /* its ranks were still making MPI calls when it was stopped */
    bool splits_scopes; /* the result gets a part for each scope */
};

/* Returns a report with the findings and one scenario: a copy of `planned` with its outcome. */
Report *judge_scenario(const Scenario *planned, const struct evidence *evidence);

/* Returns such a report, without findings, for a scenario that did not run. */
Report *result_without_run(const Scenario *planned, enum outcome outcome, const char *note);
