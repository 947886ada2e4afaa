/* Works out which objects hold references to which. It reads each object's fields, and keeps for
 * every object the number of its holders. */
#pragma once

#include "preload/model/objects.h"

/* Reads the holder's fields, updates its edges, and marks the objects it holds for a check. */
void holders_scan(struct object *holder);

/* Marks the objects that it held when it was last read. */
void holders_mark_held(const struct object *holder);

/* Removes a dying holder from the objects that it holds. Call it before the destructor runs. */
void holders_drop(struct object *holder);

/* Reads the groups with unresolved slots again. Open MPI may replace a sentinel by a retained proc
 * at any time, even inside calls that are not wrapped. */
void holders_scan_unresolved_groups(void);

/* Notes a possible owner: an object that may hold the communicator through a field that the shim
 * cannot see. `edge` is EDGE_PARENT or EDGE_CONTAINER. A NULL owner clears it. For a message,
 * EDGE_PARENT is its communicator. */
void holders_set_possible_owner(struct object *communicator, unsigned edge, struct object *owner);
