/* Holds reference counts against holders, and records each change in the difference. */
#pragma once

#include "preload/frames.h"

void balance_touch_first(struct object *object);

/* Marks the object for the next check. */
static inline void balance_touch(struct object *object)
{
    if (!object->is_touched)
        balance_touch_first(object);
}

/* The predefined objects and the first procs, which constructors change without being given. */
void balance_touch_anchors(void);
void balance_drop_anchor(const struct object *object);

/* Blames the call for whatever changed on the touched objects. */
void balance_check(const struct call *call);

/* Forgets the touched objects, when counts may be in flux. A later check finds what remains. */
void balance_skip(void);

/* Takes the counts of the objects that MPI's start made as right. */
void balance_accept_initial_counts(bool gives_session);

/* An object that was destroyed had no surplus after all, only a holder that we cannot see. */
void balance_withdraw_surpluses(struct object *object);
