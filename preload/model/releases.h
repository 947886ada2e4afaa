/* Records how the success path gives objects up, once for each stack that makes them. A report can
 * then say how an error path ought to have done it. */
#pragma once

#include "preload/model/objects.h"

/* `death_stack` is 0 if the program is freeing its handle in the running call. */
void releases_note(const struct object *object, uint32_t death_stack);
