/* On one rank, an allocation can be failed in a forked child while the parent goes on unharmed,
 * which is a hundred times cheaper than a launch. With more ranks, the child would write into
 * shared memory that the others use. COMMFAULT_FORK is the seconds that a child may take. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool forking_is_wanted(void);

/* True in the child, which has a ledger of its own; false in the parent, once the child is over. */
bool forking_split(const char *call, uint32_t nth);

/* Needs no guard. */
bool forking_is_child(void);

/* Ends a child that has finalized as far as it can alone. Returns in any other process. */
void forking_end_child(void);
