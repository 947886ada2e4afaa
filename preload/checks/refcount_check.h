/* Holds reference counts against holders, and records each change in the difference. */
#pragma once

#include "preload/model/active_calls.h"

/* The predefined objects and the first procs, which constructors change without being given. */
void refcount_mark_always_checked(void);
void refcount_drop_always_checked(const struct object *object);

/* Blames the call for whatever changed on the touched objects. */
void refcount_check(const struct active_call *call);

/* Forgets the touched objects, when counts may be in flux. A later check finds what remains. */
void refcount_skip_check(void);

/* Takes the counts of the objects that MPI's start made as right. */
void refcount_accept_initial(bool returns_session);

/* An object that was destroyed had no surplus after all, only a holder that we cannot see. */
void refcount_withdraw_surpluses(struct object *object);
