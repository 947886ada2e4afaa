/* What differs in the reports of earlier releases, which say so by their revision.
 *
 * Release 0.1 has no blames and no defects, and does not list a finding that only follows from
 * another. Its ids leave out the scope and Python's frames. Neither it nor 0.2 has fault points, or
 * the text of a frame's line. */
#pragma once

#include "reports/model/model.h"

/* Returns what a reader has to know about the places in a report of 0.1; NULL for any other. */
const char *first_release_note(const Report *report);

bool older_baseline_lacks_places(const Report *baseline);
bool older_baseline_lacks_points(const Report *baseline);

/* Gives such a baseline what can be made up for, from what it does have. */
void older_baseline_complete(Report *baseline);

/* The id of the baseline's finding of which this one would have been a part; or NULL. */
const char *id_in_older_baseline(const Report *baseline, const Finding *finding);

/* Whether the baseline's release would not have listed the finding in `earlier`, its scenarios that
 * stand for today's `scenario`. */
bool older_baseline_overlooked(const Report *baseline, const GPtrArray *earlier,
                               const Finding *finding, const Scenario *scenario);

/* Release 0.1 kept only the stack of a consequence, under a label in its cause. Returns whether the
 * baseline has the finding in that way. */
bool older_baseline_folded(const Report *baseline, const Finding *finding);
