/* Runs a campaign of any mode: plans its scenarios, launches them, and stores the results in a
 * journal. */
#pragma once

#include "src/engine/store/journal.h"

/* The returned journal keeps the output folder locked until it is freed. After an interruption it
 * has the results of the scenarios that had finished. */
Journal *campaign_execute(Campaign *campaign, const ReportFilters *filters, GError **error);
