/* Sorts findings into new, grown, unchanged, fixed and not compared. */
#pragma once

#include "reports/model/model.h"

void report_compare(Report *report, const Report *baseline);
