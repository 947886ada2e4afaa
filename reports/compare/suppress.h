/* Applies suppressions to a report, setting aside the findings that the user has accepted. */
#pragma once

#include "reports/model/model.h"

void report_suppress(Report *report, const GPtrArray *suppressions);

/* Returns a new suppression that matches this finding and no other. */
Suppression *suppression_for(const Finding *finding);

/* Sets aside the findings that belong to any other owner than this one of `owner_names`. */
void report_keep_owner(Report *report, const char *owner);

/* Sets aside the findings of each gathered defect whose trigger has no bit in `triggers`. */
void report_keep_triggers(Report *report, guint triggers);

/* Drops all of the gathered defects but one, and their findings. */
void report_keep_defect(Report *report, const Defect *kept);
