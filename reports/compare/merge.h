/* Puts the results of single scenarios together: one finding for each cause. */
#pragma once

#include "reports/model/model.h"

/* Each result is a report with one scenario, whose findings have their causes as ids. */
Report *report_merge(const GPtrArray *results);
