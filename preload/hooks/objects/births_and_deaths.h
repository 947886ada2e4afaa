/* Updates the table of objects when Open MPI constructs an object (its birth) or destructs it (its
 * death). These functions take the lock themselves. */
#pragma once

#include "preload/ompi/layout.h"

void object_born(enum object_class class, void *address);

/* Records the death, and then runs the real destructor, if there is one, without the lock. */
void object_dying(void *address, object_hook *destructor);

/* Likewise, for a class of which only handles are followed. */
void handle_object_dying(enum object_class class, void *address, object_hook *destructor);
