/* Splits a finding whose symptom has several causes, so that each cause can be a defect. */
#pragma once

#include "reports/model/model.h"

/* Splits each of the program's findings by its places. A finding of Open MPI's is split if it shows
 * both with and without a fault, for different reasons. */
void report_split_causes(Report *report);

/* Moves the blames with this key, which is not the first one's, and their scenarios to a new
 * finding of the report. */
Finding *finding_split_off(Report *report, Finding *finding, const char *key);

/* Undoes a split by fault where the replays have shown that both parts have the same cause. */
void report_rejoin_causes(Report *report);
