/* A unified diff, as far as commfault needs it: which lines are new, and where the old ones went.
 */
#pragma once

#include "reports/support/entity.h"

/* A run of deleted lines and the added lines that replace it. Either may be empty. */
struct edit {
    gint64 old_line; /* the first that is deleted, or that follows */
    gint64 new_line;
    gint64 deleted;
    gint64 added;
    bool deletes_code; /* and not just comments and empty lines */
};

struct changed_file {
    const char *old_path; /* NULL for a new file */
    const char *path;
    GArray *edits; /* in order */
};

/* A diff is a list of struct changed_file, without the files that it deletes. */
GPtrArray *diff_new(void);
struct changed_file *diff_add_file(GPtrArray *diff, const char *old_path, const char *path);

/* Whether the path, which is relative, is the whole of `full` or its end. */
bool path_ends_with(const char *full, const char *path);

/* Returns the file that had this path before the change, or NULL. `diff` may be NULL. */
const struct changed_file *diff_file_from(const GPtrArray *diff, const char *old_path);

/* Returns the number that an old line has now, or 0 if it was deleted or rewritten. */
gint64 line_after_change(const struct changed_file *file, gint64 old_line);
bool line_is_added(const struct changed_file *file, gint64 line);
