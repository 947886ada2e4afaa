/* Reads the value of --calls: globs that are joined by commas, and ignore case. A glob after "!"
 * excludes. NULL stands for all calls. */
#pragma once

#include <stdbool.h>

/* `audit_case` is a second name by which the call may be chosen or excluded, or NULL. */
bool calls_include(const char *globs, const char *call, const char *audit_case);

/* Whether a glob matches the call, and is more than a way to say "all". */
bool calls_name(const char *globs, const char *call);
