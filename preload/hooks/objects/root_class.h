/* Hooks the root class, from which all of Open MPI's classes descend, and so sees every birth and
 * death. That fills model/heap_objects.h. */
#pragma once

#include "preload/ompi/layout.h"

/* Call it before each class is initialised. */
void root_class_hook(struct opal_class *class, bool follows_objects);
