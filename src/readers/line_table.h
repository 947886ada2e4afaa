/* Goes from source lines to code: the opposite way to the symbolizer's. Modules are given by their
 * paths, and read as they are now. */
#pragma once

#include "reports/support/entity.h"

/* Returns the path of the source file with this base name that the module was compiled from, or
 * NULL.
 */
const char *module_source_named(const char *module, const char *name);

/* The start of the code for one statement. */
struct statement {
    const void *file; /* what `choose` has returned for its file */
    gint64 line;
    guint64 offset;
    const char *function;
};

/* Returns an array of struct statement, for each source file for which `choose` does not give NULL.
 */
GArray *module_statements(const char *module,
                          const void *(*choose)(const char *file, void *context), void *context);
