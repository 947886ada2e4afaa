/* How the ranks of one scenario ended, and whether all of them are accounted for. */
#pragma once

#include "src/readers/ledger_reader.h"

typedef struct {
    const char *problem; /* why nothing can be concluded */
    const char *rules;
    guint fired_rules;
    bool has_crash;
    bool has_exit;         /* some rank aborted, or exited without finalizing */
    bool has_stuck_rank;   /* one that has not come back from its own fault */
    bool has_unfaulted_rank;  /* one on which no rule fired */
    bool has_waiting_rank; /* one that may be inside an MPI call other than MPI_Finalize */
    bool has_unstarted;
    GArray *unfinished; /* ranks */
    GHashTable *faults; /* by creation: how many participants were spared */
    GHashTable *waits_by_stack; /* by stack: the ranks that wait there */
    GPtrArray *waits;
    guint rank_count;

    guint64 job; /* the one being read */
    gint64 job_size;
    gint64 next_rank;
} RankOutcomes;

RankOutcomes *rank_outcomes_new(void);
void rank_outcomes_free(RankOutcomes *outcomes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RankOutcomes, rank_outcomes_free)

/* Ledgers must come sorted by job and rank. */
void rank_outcomes_add(RankOutcomes *outcomes, const Ledger *ledger);
void rank_outcomes_close(RankOutcomes *outcomes);

/* The first problem stands. */
void rank_outcomes_note_problem(RankOutcomes *outcomes, const char *problem);

/* Whether some rank was spared a fault that others had, and may be waiting for them. */
bool fault_was_partial(const RankOutcomes *outcomes);

/* Appends a LabelledStack for each place where unfinished ranks stand. */
void rank_outcomes_list_waits(const RankOutcomes *outcomes, GPtrArray *stacks);
