/* Fails an allocation in a forked child, while the parent continues its run without a fault. That
 * is a hundred times cheaper than a launch. It works only in a job of one rank, since the child
 * would otherwise write into shared memory that the other ranks use. COMMFAULT_FORK gives the
 * number of seconds that a child may take. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool forking_is_wanted(void);

/* Forks. Returns true in the child, which has a ledger of its own. Returns false in the parent,
 * after the child has ended or if none could be started. */
bool forking_split(const char *call, uint32_t nth);

/* Needs no lock. */
bool forking_is_child(void);

/* Ends a forked child just before MPI_Finalize would contact the launcher, which a child cannot do.
 * Does nothing in any other process. */
void forking_end_child(void);
