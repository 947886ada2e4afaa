/* Finds the source files that defects name, makes their paths relative, and reads their text. */
#pragma once

#include "reports/model/model.h"

/* `source_root` is the user's, or NULL. Without one, a defect that is in `stored_defects` keeps the
 * paths and the text that it has there, since the sources may have changed or be elsewhere. */
void report_add_sources(Report *report, const char *source_root, const GPtrArray *stored_defects);
