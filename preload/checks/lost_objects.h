/* Finds the lost objects of the classes whose holders are not known. Such an object is lost if it
 * outlives MPI's teardown, unless it is a part of something else that was left over, or sits in a
 * cache. The command then judges how often that has happened, and after what. */
#pragma once

#include "inject/calls.h"

/* Notes which objects the ending call has retained. */
void lost_objects_at_call_end(const struct call_spec *spec, uint64_t serial);

void lost_objects_before_teardown(void);
void lost_objects_after_teardown(void);

/* For a rank of the audit that waits in MPI_Finalize for others, and so will see no teardown. It
 * records what the failed call has made, and nothing at all leads to. */
void lost_objects_when_stopped(void);
