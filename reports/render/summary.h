/* Words the one-line summary with which a report opens. */
#pragma once

#include "reports/model/model.h"

const char *report_summary(const Report *report);
