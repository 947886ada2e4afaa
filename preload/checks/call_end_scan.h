/* The end of a call, when Open MPI's objects are whole and their counts can be judged. */
#pragma once

#include "preload/model/active_calls.h"

/* Has the object's fields read when the running call ends, or the next one if none is running. */
void scan_later(struct object *object);

/* A communicator is dying: those just made from it pass to its own parent. */
void scan_reparent_children(const struct object *communicator);

/* Reads the queued objects and, after an outermost call, checks the counts. */
void scan_at_call_end(const struct active_call *call);

/* Reads every object, as when MPI has started and when it is about to end. */
void scan_everything(void);
