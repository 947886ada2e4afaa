/* Judges one occurrence of a cause, that is one scenario that has it, against the other report. */
#pragma once

#include "reports/compare/causes.h"
#include "reports/compare/points.h"

struct comparison {
    const Report *report;
    const Report *baseline;
    const PointIndex *now;
    const PointIndex *before;
    const GPtrArray *earlier_causes;
    const GPtrArray *current_causes;
    GHashTable *known_defects; /* the baseline's, by lasting_place */
    bool is_one_test;          /* of a suite, whose other tests are judged by themselves */
};

/* What is equal for the blames of one defect of Open MPI's, in any build. */
const char *lasting_place(const Blame *blame);

/* For one of today's scenarios. Any change for the worse is CHANGE_GROWN. */
enum change occurrence_change(const struct comparison *comparison, const Cause *cause,
                              const Finding *finding, const Scenario *scenario);

/* For some of the baseline's scenarios: whether today's report has run them all again, far enough
 * to show the finding, and `current` has none of them. That may be NULL. */
bool occurrences_are_gone(const struct comparison *comparison, const Finding *earlier,
                          const GPtrArray *scenarios, const Cause *current);
