/* The sites: the steps in Open MPI that can be made to fail. Ledgers store these numbers, so only
 * append to them. */
#pragma once

#include <stdbool.h>

enum site {
    SITE_NEXTCID,
    SITE_FILL_REST,
    SITE_ACTIVATE,
    SITE_ADD_COMM,
    SITE_COLL_SELECT,
    SITE_COMM_SET,
    SITE_ATTR_COPY,
    SITE_FREE,
    SITE_PROC_RESOLVE,
    SITE_ALLOC,
    SITE_COUNT,
};

struct site_spec {
    const char *name;
    const char *step; /* in a few plain words, for the head of a column */
    const char *what_fails;
    const char *state_left;
    bool by_default;       /* taken by sweep and audit when no sites are named */
    bool must_be_reported; /* a call that succeeds all the same has swallowed an error */
};

extern const struct site_spec site_specs[SITE_COUNT];

/* Ignores letter case. Returns SITE_COUNT for an unknown name. */
enum site site_from_name(const char *name);

/* Whether Open MPI itself releases the new communicator when this step fails. */
static inline bool site_releases_communicator(enum site site)
{
    return site == SITE_ADD_COMM || site == SITE_COLL_SELECT;
}
