/* Gathers a report's findings into defects, and ranks those. */
#pragma once

#include "reports/model/model.h"

/* Replaces the report's defects. Call it when suppressions and the baseline have been applied. */
void report_gather_defects(Report *report);
