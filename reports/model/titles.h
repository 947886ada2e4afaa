/* One-line titles, as every format shows them. */
#pragma once

#include "reports/model/model.h"

const char *finding_title(const Finding *finding);
