/* How the ranks of one scenario ended, and whether all of them are accounted for. */
#pragma once

#include "src/judge/ledger_reader.h"

typedef struct {
    const char *problem; /* why nothing can be concluded */
    const char *rules;
    guint fired_rules;
    bool has_crash;
    bool has_exit;         /* some rank aborted, or exited without finalizing */
    bool has_stuck_rank;   /* one that has not come back from its own fault */
    bool has_spared_rank;  /* one on which no rule fired */
    bool has_waiting_rank; /* one that may be inside an MPI call other than MPI_Finalize */
    bool has_unstarted;
    GArray *unfinished; /* ranks */
    GHashTable *faults; /* by creation: how many participants were spared */
    GHashTable *places; /* by stack: the ranks that wait there */
    GPtrArray *place_list;
    guint rank_count;

    guint64 job; /* the one being read */
    gint64 job_size;
    gint64 next_rank;
} Attendance;

Attendance *attendance_new(void);
void attendance_free(Attendance *attendance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attendance, attendance_free)

/* Ledgers must come sorted by job and rank. */
void attendance_add(Attendance *attendance, const Ledger *ledger);
void attendance_close(Attendance *attendance);

/* The first problem stands. */
void attendance_note_problem(Attendance *attendance, const char *problem);

/* Whether some rank was spared a fault that others had, and may be waiting for them. */
bool fault_was_partial(const Attendance *attendance);

/* Appends a LabelledStack for each place where unfinished ranks stand. */
void attendance_list_places(const Attendance *attendance, GPtrArray *stacks);
