/* The end of a call, when Open MPI's objects are whole and their counts can be judged. */
#pragma once

#include "preload/frames.h"

/* Has the object's fields read when the running call ends, or the next one if none is running. */
void settle_later(struct object *object);

/* A communicator is dying: those just made from it pass to its own parent. */
void settle_pass_on_children(const struct object *communicator);

/* Reads the queued objects and, after an outermost call, checks the counts. */
void settle(const struct call *call);

/* Reads every object, as when MPI has started and when it is about to end. */
void settle_everything(void);
