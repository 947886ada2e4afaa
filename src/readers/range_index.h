/* Finds the innermost of many nested address ranges. libdw's own lookups go through all functions
 * or symbols for each address, which is too slow for a report that names thousands of them. */
#pragma once

#include <glib.h>

typedef struct RangeIndex RangeIndex;

RangeIndex *range_index_new(void);

/* Of ranges with the same bounds, the one with the highest priority counts, and then the first. All
 * must be added before the first search. */
void range_index_add(RangeIndex *index, guint64 start, guint64 end, int priority,
                     const void *value);

/* Returns the value of the range, or NULL if none has the address. */
const void *range_index_find(RangeIndex *index, guint64 address);
