/* A finding in the program's own code has an id that includes its source file or its executable. A
 * baseline may know it under another id: that of an older release, or that of a build with or
 * without debug information. */
#pragma once

#include "reports/model/model.h"

/* Returns a copy of the baseline in which such findings have the ids that they have in the report.
 */
Report *baseline_with_ids_of(const Report *baseline, const Report *report);
