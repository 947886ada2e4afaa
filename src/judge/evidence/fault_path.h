/* One fault, and what the functions on its stack did after it. */
#pragma once

#include "src/readers/ledger_reader.h"

typedef struct {
    const Ledger *ledger;
    const struct ledger_event *fault; /* NULL when there is none */
    const GPtrArray *stack;
} FaultPath;

/* These return the rank's most recent fault, or NULL. The first counts a step that failed by itself
 * too. */
const struct ledger_event *last_fault(const Ledger *ledger);
const struct ledger_event *last_injected_fault(const Ledger *ledger);

/* The next four are about the moment at which the rank crashed or was stopped. */
bool is_in_finalize(const Ledger *ledger);

/* Whether Open MPI was making or freeing objects, from valid handles. Unlike a send or a receive,
 * that touches none of the program's buffers. */
bool is_at_work_on_objects(const Ledger *ledger);

/* Whether an error path of Open MPI's has run, and the rank is still in it, has not been told of
 * the error, or is at work on the objects that the path has left behind. */
bool ends_on_error_path(const Ledger *ledger);

/* The fault from which a crash or a hang may follow, or NULL. */
const struct ledger_event *fault_before_end(const Ledger *ledger);

/* Whether a call that succeeds in spite of this fault has swallowed an error. */
bool fault_must_be_reported(const Ledger *ledger, const struct ledger_event *fault);

/* The fault that fired in the call with this serial number. */
FaultPath fault_path_in_call(const Ledger *ledger, guint64 serial);

/* `fault` may be NULL. */
FaultPath fault_path_of(const Ledger *ledger, const struct ledger_event *fault);

static inline bool frames_share_address(const Frame *one, const Frame *other)
{
    return one && other && one->module == other->module && one->offset == other->offset;
}

/* Whether the shim followed the function at this index of the stack. */
bool fault_path_was_followed(const FaultPath *path, guint index);

/* Whether that function was followed, and its callee returned an error to it. */
bool fault_path_received_error(const FaultPath *path, guint index);

/* Appends the lines that the function ran from the failed call to its return, as Frame. If it was
 * not followed or has no lines, that is the failed call alone. Returns NULL, or why it was not
 * followed. */
const char *fault_path_way_out(const FaultPath *path, guint index, GPtrArray *lines);

/* The variable with which that function pointed at the lost object when it resumed; or NULL. */
const char *fault_path_variable(const FaultPath *path, guint index,
                                const struct ledger_event *object);

/* Whether a function of Open MPI's was given the error, and did without the step on purpose. */
bool fault_path_falls_back(const FaultPath *path);

/* The index of the innermost function that is more than a helper. */
guint fault_path_first_function(const FaultPath *path);

/* The index of the function that ran the failed step. For a step of a nonblocking creation, that is
 * the callback that Open MPI's progress engine called. */
guint fault_path_step_owner(const FaultPath *path);
