/* Who holds whom: reads each object's fields and keeps every target's tally of holders. */
#pragma once

#include "preload/model/objects.h"

/* Brings the holder's edges up to date, and touches their targets. */
void holders_scan(struct object *holder);

/* For a holder that is dying, before its destructor runs. */
void holders_drop(struct object *holder);

/* Open MPI replaces sentinels by retained procs at any time, inside calls that are not wrapped. */
void holders_scan_unresolved_groups(void);

/* Notes who may keep a communicator through fields that the shim cannot see. NULL clears it. */
void holders_set_possible_owner(struct object *communicator, unsigned edge, struct object *owner);
