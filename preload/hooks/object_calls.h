/* What happens around the calls on communicators, groups, windows, files, error handlers and MPI
 * itself. These functions take the lock themselves. */
#pragma once

#include "preload/hooks/interception.h"

void object_call_begin(struct interception *interception);
void object_call_end(const struct interception *interception, int result);

/* An error handler is about to run, and may not return. Ends the innermost call if it is the named
 * function, or whichever it is for NULL, and says whether it did. */
bool object_call_fail_early(const char *function, int error);

/* That handler is aborting the job, which is how the calls around it report their faults. */
void object_call_abort(int error);
