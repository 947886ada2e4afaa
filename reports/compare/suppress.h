/* Applies suppressions to a report, setting aside the findings that the user has accepted. */
#pragma once

#include "reports/model/model.h"

void report_suppress(Report *report, const GPtrArray *suppressions);

/* Returns a new suppression that matches this finding and no other. */
Suppression *suppression_for(const Finding *finding);
