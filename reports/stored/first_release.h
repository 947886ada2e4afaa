/* What differs in the reports of release 0.1, which have the first revision. They have no defects,
 * and do not list a finding that only follows from another. */
#pragma once

#include "reports/model/model.h"

/* Returns what a reader has to know about the places in such a report; NULL for any other. */
const char *first_release_note(const Report *report);

/* Whether the baseline is such a report, and may have had the finding without listing it. `cause`
 * is the baseline's finding from which that one follows, or NULL. */
bool first_release_may_have_omitted(const Report *baseline, const Finding *finding,
                                    const Finding *cause);

/* Whether the baseline is such a report, and did not look for the finding in this scenario. */
bool first_release_overlooked(const Report *baseline, const Finding *finding,
                              const Scenario *scenario);
