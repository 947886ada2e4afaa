/* Compares a report with a baseline report, and marks each finding as new, grown, unchanged, fixed
 * or not compared. */
#pragma once

#include "reports/model/model.h"

void report_compare(Report *report, const Report *baseline);
