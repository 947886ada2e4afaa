/* Sums up how the ranks of one scenario ended, and checks that every rank left a ledger. */
#pragma once

#include "src/readers/ledger_reader.h"

typedef struct {
    const char *problem;        /* why the scenario cannot be judged, or NULL */
    const char *missing_ledger; /* a sentence on the first that is missing, or NULL */
    const char *rules;
    guint fired_rules;
    bool has_crash;
    bool has_exit;           /* some rank aborted, or exited without finalizing */
    bool has_stuck_rank;     /* some rank never returned from the call in which its fault fired */
    bool has_unfaulted_rank; /* no rule fired on some rank */
    bool has_running_rank;   /* some rank has neither finalized nor ended */
    bool has_busy_rank;      /* some rank was stopped in the program's own code */
    bool has_reported_fault; /* some rank was given an error */
    bool has_unstarted;
    bool has_fault_in_start;
    bool has_fault_between_peers; /* at a site that DEPENDS_ON_PEER */
    GArray *unfinished;           /* the ranks that did not finalize */
    GArray *waiting;              /* those of them that are not in MPI_Finalize */
    guint ledger_count;
    const char *failed_call; /* the first in which a step's error was returned */
    guint ranks_with_error;  /* from that call */
    guint64 creation;        /* the first in which a rank has stopped */
    guint ranks_in_creation;
    /* Maps the `creation` key of each failed step to the number of its ranks without the fault. */
    GHashTable *faults;
    GHashTable *waits_by_stack; /* by stack: the ranks that wait there */
    GPtrArray *waits;
    guint rank_count;

    guint64 job; /* the job whose ledgers are being read */
    gint64 job_size;
    gint64 next_rank;
} RankOutcomes;

RankOutcomes *rank_outcomes_new(void);
void rank_outcomes_free(RankOutcomes *outcomes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RankOutcomes, rank_outcomes_free)

/* Ledgers must come sorted by job and rank. */
void rank_outcomes_add(RankOutcomes *outcomes, const Ledger *ledger);
void rank_outcomes_close(RankOutcomes *outcomes);

/* Only the first problem is kept. */
void rank_outcomes_note_problem(RankOutcomes *outcomes, const char *problem);

/* Whether the fault fired on some ranks only, so that the ranks without it may be waiting for the
 * others. */
bool fault_was_partial(const RankOutcomes *outcomes);

/* After either of these, no rank is missing from what the others wait for. */
bool all_got_the_same_error(const RankOutcomes *outcomes);
bool all_wait_in_one_creation(const RankOutcomes *outcomes);

/* Appends a LabelledStack for each place in the code at which unfinished ranks stopped. */
void rank_outcomes_list_waits(const RankOutcomes *outcomes, GPtrArray *stacks);
