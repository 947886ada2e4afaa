/* The shim's start, and the start and end of MPI, which sessions allow to repeat. */
#pragma once

#include "preload/model/active_calls.h"

/* Not under the guard. Switches the shim on, once, unless this MPI or the settings are unusable. */
void lifecycle_first_call(void);

void lifecycle_before_start(const struct call_spec *spec);

/* Not under the guard. */
void lifecycle_after_start(const struct call_spec *spec, bool succeeded);

/* Takes the last look at the counts and pops the call, if it is the one that tears MPI down. */
bool lifecycle_before_end(struct active_call *call);

void lifecycle_after_end(void);
