/* What happens around the calls on communicators, groups, windows, files, error handlers and MPI
 * itself. These functions take the lock themselves. */
#pragma once

#include "preload/hooks/calls/interception.h"

void object_call_begin(struct interception *interception);
void object_call_end(const struct interception *interception, int result);

/* Call this when an error handler is about to run, since the handler may not return. Ends the
 * innermost active call if it is `function`, or in any case if `function` is NULL. Returns whether
 * it ended a call. */
bool object_call_fail_early(const char *function, int error);

/* Call this when an error handler aborts the job. The faults in all of this thread's active calls
 * then count as reported. */
void object_call_abort(int error);
