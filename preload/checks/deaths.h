/* Records the few deaths that can explain what became of another object. Most deaths leave no
 * record, so that the ledger does not grow with the number of calls. Call these while the dying
 * object's fields are intact. */
#pragma once

#include "preload/model/objects.h"
#include "preload/ompi/layout.h"

/* A communicator is dying between a fault and the end of its call. The record names its local
 * communicator, if that is still alive. */
void deaths_record_after_fault(const struct object *communicator);

/* Records the death if the object holds one whose count is being watched, with the destructor,
 * which has to release that one, on top of the stack. */
void deaths_record_if_holder_of_watched(const struct object *holder, object_hook *destructor);

/* Records that the program frees the object only from a callback inside MPI_Finalize. That is no
 * leak, but a long job runs out of context ids if such objects pile up. Call this before the
 * object's handle is released. */
void deaths_record_if_late(const struct object *object, uint32_t stack);
