/* Merges the results of single scenarios into one report, with one finding for each dedup key. */
#pragma once

#include "reports/model/model.h"

/* Each result is a report of one scenario, in which a finding's id is still its dedup key. */
Report *report_merge(const GPtrArray *results);
