/* The scan at the end of a call. Open MPI's objects may be half built during a call, so the shim
 * queues them, and reads their fields and checks their counts when the call ends. */
#pragma once

#include "preload/model/active_calls.h"

/* Queues the object for the scan at the end of the running call, or of the next if none is
 * running. */
void scan_later(struct object *object);

/* Call this for a dying communicator. The queued communicators that were made from it get its
 * parent as their possible owner instead. */
void scan_reparent_children(const struct object *communicator);

/* Reads the queued objects and, after an outermost call, checks the counts. */
void scan_at_call_end(const struct active_call *call);

/* Reads every object, as when MPI has started and when it is about to end. */
void scan_everything(void);
