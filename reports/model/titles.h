/* Words the one-line title of a finding, which all output formats use. */
#pragma once

#include "reports/model/model.h"

const char *finding_title(const Finding *finding);
