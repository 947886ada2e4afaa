/* Compares each object's reference count with the number of its known holders, and records every
 * change in the difference as an imbalance. */
#pragma once

#include "preload/model/active_calls.h"

/* The always-checked objects are those that MPI's start made, up to a limit: mainly the predefined
 * objects and the first few procs. A call can change their counts without having them as arguments.
 * The first function marks those whose count has changed for a check; the second removes a dying
 * object from the set. */
void refcount_mark_always_checked(void);
void refcount_drop_always_checked(const struct object *object);

/* Checks the objects that are marked for a check, and blames this call for any new difference. */
void refcount_check(const struct active_call *call);

/* Clears the marks without checking, for when counts may still be changing. A lasting difference is
 * found when the object is next checked. */
void refcount_skip_check(void);

/* Accepts the counts of the objects made during MPI's start as correct: any reference without a
 * known holder is counted as the library's. Also chooses the always-checked objects. */
void refcount_accept_initial(bool returns_session);

/* Withdraws the surpluses of a dying object. Its count reached zero, so they were not leaks: they
 * belonged to holders that we cannot see. */
void refcount_withdraw_surpluses(struct object *object);
