/* Finds the code that a diff has changed, in one program or library. */
#pragma once

#include "src/readers/source_files.h"

struct changed_code {
    guint64 offset;
    ChangedLine *line;
};

/* Returns an array of struct changed_code. `seen_files` gets the diff's files that the module has
 * code from. */
GArray *find_changed_code(const char *module, const GPtrArray *diff, const char *root,
                          const Sources *sources, GPtrArray *seen_files);
