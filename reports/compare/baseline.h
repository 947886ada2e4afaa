/* Compares a report with a baseline, and gives each finding of either its change. */
#pragma once

#include "reports/compare/same_place.h"

/* With `is_one_test`, the baseline is that of a suite, of which the report has one test. */
void report_compare(Report *report, const Report *baseline, const struct todays_code *code,
                    bool is_one_test);
