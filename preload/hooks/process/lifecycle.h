/* Starts the shim, and follows the start and the end of MPI. With sessions, MPI can start and end
 * several times. */
#pragma once

#include "preload/model/active_calls.h"

/* Switches the shim on, once, unless this MPI or the settings are unusable. Call it without the
 * lock. */
void lifecycle_first_call(void);

void lifecycle_before_start(const struct call_spec *spec);

/* Call it without the lock. */
void lifecycle_after_start(const struct call_spec *spec, bool succeeded);

/* If this call is the one that tears MPI down, checks all counts for the last time, pops the call
 * and returns true. */
bool lifecycle_before_end(struct active_call *call);

void lifecycle_after_end(void);

/* Call it without the lock, once the call that started MPI has been closed. A fork server stops
 * here, and only its children return. */
void lifecycle_after_start_returns(void);

/* The audit's workload calls this instead, to be forked after the set-up of its case. */
void lifecycle_serve_forks(void);

/* Puts in place the hooks that rules need which came after the start. Call it without the lock. */
void lifecycle_apply_rules(void);
