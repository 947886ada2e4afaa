/* Records the objects that the program frees only from a callback inside MPI_Finalize. They are no
 * leaks, but if they pile up, a long job runs out of context ids. */
#pragma once

#include "preload/model/objects.h"

/* Call this before the object's handle is released. */
void late_frees_note(const struct object *object, const void *caller);
