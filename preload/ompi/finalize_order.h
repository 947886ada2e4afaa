/* The order in which MPI_Finalize does its work:
 *   1. It runs the delete callbacks of MPI_COMM_SELF, where libraries tidy up.
 *   2. It destroys the predefined communicators, and runs the callbacks of MPI_COMM_WORLD.
 *   3. It destroys every object that is left over, leaked or not. */
#pragma once

#include "common/ledger_format.h"

/* Whether this object's destructor is step 2. Whatever dies during it is freed by its rightful
 * owner, and does not count as a leftover destroyed by MPI_Finalize in step 3. */
static inline bool finalize_frees_properly_under(enum object_class class, bool is_predefined)
{
    return class == CLASS_COMMUNICATOR && is_predefined;
}
