/* One fault, and what the functions on its stack did after it. */
#pragma once

#include "src/readers/ledger_reader.h"

typedef struct {
    const Ledger *ledger;
    const struct ledger_event *fault; /* NULL when there is none */
    const GPtrArray *stack;
} FaultPath;

/* Returns the rank's most recent fault, or NULL. */
const struct ledger_event *last_fault(const Ledger *ledger);

/* Whether a call that succeeds in spite of this fault has swallowed an error. */
bool fault_must_be_reported(const Ledger *ledger, const struct ledger_event *fault);

/* The fault that fired in the call with this serial number. */
FaultPath fault_path_in_call(const Ledger *ledger, guint64 serial);

/* The rank's most recent fault. */
FaultPath last_fault_path(const Ledger *ledger);

/* Whether the shim followed the function at this index of the stack. */
bool fault_path_was_followed(const FaultPath *path, guint index);

/* Whether that function was followed, and its callee returned an error to it. */
bool fault_path_received_error(const FaultPath *path, guint index);

/* Appends the lines that the function ran from the failed call to its return, as Frame. If it was
 * not followed or has no lines, that is the failed call alone. Returns NULL, or why it was not
 * followed. */
const char *fault_path_way_out(const FaultPath *path, guint index, GPtrArray *lines);

/* The index of the innermost function that is more than a helper. */
guint fault_path_first_function(const FaultPath *path);

/* The index of the function that ran the failed step. For a step of a nonblocking creation, that is
 * the callback that Open MPI's progress engine called. */
guint fault_path_step_owner(const FaultPath *path);
