/* Judges one scenario from its ledgers. */
#pragma once

#include "reports/model/model.h"

enum ending {
    ENDING_UNKNOWN, /* the job was not ours to launch, or is still running */
    ENDING_SUCCESS,
    ENDING_FAILURE,
    ENDING_STOPPED, /* by us, because it stood still or ran out of time */
};

struct evidence {
    const GPtrArray *ledger_paths; /* sorted by job and rank */
    enum ending ending;
    const char *ending_text;     /* how the launcher ended */
    const char *memcheck_folder; /* NULL without Valgrind */
};

/* A report whose one scenario is a copy of `planned`. */
Report *judge_scenario(const Scenario *planned, const struct evidence *evidence);

/* Likewise, for a scenario that did not run. */
Report *result_without_run(const Scenario *planned, enum outcome outcome, const char *note);
