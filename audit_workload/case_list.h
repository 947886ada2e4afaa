/* The list of all the audit's cases: the rows of the tables, and their variants on other parents.
 */
#pragma once

#include "audit_workload/cases/cases.h"

enum {
    MAX_CASE_NAME = 64
};

/* Returns NULL for an unknown name. */
const struct audit_case *case_named(const char *name);

/* Prints the cases that this library can run on this many ranks; see workload.h. */
void cases_print(void *mpi_library, long ranks);

static inline bool case_lacks_ids(const struct audit_case *one)
{
    return one->parent == ON_NO_IDS || one->traits & WITHOUT_IDS;
}

static inline bool case_fails_itself(const struct audit_case *one)
{
    return parent_specs[one->parent].refuses || case_lacks_ids(one);
}
