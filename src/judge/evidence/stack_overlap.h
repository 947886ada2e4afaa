/* Compares two stacks of one thread, to find the function that was running at both moments. */
#pragma once

#include "reports/model/frames.h"

/* The deepest function that is on both stacks, by its index in each. */
struct overlap {
    bool exists;
    guint in_first;
    guint in_second;
};

struct overlap stack_overlap(const GPtrArray *first, const GPtrArray *second);

/* Whether both frames are at the same call in the same function. */
bool frames_are_same_call(const Frame *one, const Frame *other);
