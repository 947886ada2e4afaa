/* Checks what a call that had a fault owes its caller: one of MPI's codes, one run of its error
 * handler, and no dead or half-built object in its output handle. */
#pragma once

#include "preload/model/active_calls.h"

/* What the wrapper keeps from before the call. */
struct call_outset {
    uint64_t serial;
    void *output;          /* the value of the output handle */
    unsigned handler_runs; /* on this thread */
    unsigned named_runs;
};

/* Call it without the lock, when MPI has started. */
void error_returns_start(void);

/* `output` is the variable in which the call is to return a handle, or NULL. */
struct call_outset error_returns_begin(const struct active_call *call, const void *output);

/* Open MPI is about to run an error handler for the MPI function with this name. Needs no lock. */
void error_returns_note_handler(const char *function);

void error_returns_check(const struct active_call *call, const struct call_outset *outset,
                         const void *output, int result);

/* Open MPI has not recovered from the last fault: a later call has returned this error. */
void error_returns_note_failed_retry(int error);
