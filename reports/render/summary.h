#pragma once

#include "reports/model/model.h"

/* A report's first line. */
const char *report_summary(const Report *report);
