/* Gathers the findings that a comparison takes for one, and pairs those of two reports.
 *
 * A cause of the program's is a kind of finding at one place. Open MPI's are told apart by their
 * symptoms, because the place that the rules find for one may vary with the fault. */
#pragma once

#include "reports/compare/same_place.h"

typedef struct Cause {
    GPtrArray *findings;
    GHashTable *counts; /* by Scenario: how many it had on one rank, at most */
    /* In the other report, or NULL. Of today's causes, several may have the same. */
    struct Cause *match;
} Cause;

static inline const Finding *cause_finding(const Cause *cause)
{
    return cause->findings->pdata[0];
}

static inline gint64 cause_count_in(const Cause *cause, const Scenario *scenario)
{
    return cause ? (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(cause->counts, scenario)) : 0;
}

/* Returns a list of Cause for these findings of the report. */
GPtrArray *causes_of(const Report *report, const GPtrArray *findings);

void causes_match(const GPtrArray *earlier, const GPtrArray *current,
                  const struct todays_code *code);

/* What a finding of Open MPI's is recognised by, whichever test it is in. */
const char *symptom_of(const Finding *finding);
