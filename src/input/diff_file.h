/* Reads a unified diff, as `git diff`, `git format-patch` or `diff -u` writes it. */
#pragma once

#include "reports/model/diff.h"

/* `root` is the folder that its paths are under. It decides whether they have a prefix such as b/.
 */
GPtrArray *diff_file_load(const char *path, const char *root, GError **error);
GPtrArray *diff_parse(const char *path, GBytes *bytes, const char *root, GError **error);
