/* What is known about a job besides what its ledgers say. */
#pragma once

#include "reports/model/model.h"

enum launch_ending {
    ENDING_UNKNOWN, /* commfault did not launch the job, or it is still running */
    ENDING_SUCCESS,
    ENDING_FAILURE,
    ENDING_STOPPED, /* commfault stopped the job, because it stood still or timed out */
};

struct evidence {
    const GPtrArray *ledger_paths; /* sorted by job and rank */
    enum launch_ending ending;
    const char *ending_text;     /* how the launcher ended */
    const char *memcheck_folder; /* NULL without Valgrind */
    bool has_timed_out;
    bool was_busy;      /* its ranks were still making MPI calls when it was stopped */
    int exit_status;    /* of the launch; 0 if that is not known */
    bool splits_scopes; /* the result gets a part for each scope */
    /* The ledgers of the scenario's control run, or NULL; see findings/ignored_errors.h. */
    const GPtrArray *control_paths;
};
