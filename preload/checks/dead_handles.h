/* Checks that the handles in an MPI call's arguments are still alive. */
#pragma once

#include "preload/model/objects.h"

/* Takes the lock itself. Also lets go of a message that the call is about to receive. */
void dead_handles_check(const struct call_spec *spec, void *const *arguments);
