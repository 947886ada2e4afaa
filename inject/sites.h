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
    SITE_COLLECTIVE,
    SITE_MESSAGE,
    SITE_COMPLETION,
    SITE_PMIX,
    SITE_ADD_PROCS,
    SITE_COMM_REQUEST,
    SITE_MPI_CALL,
    SITE_KILL,
    SITE_COUNT,
};

enum site_trait {
    IN_SWEEP = 1 << 0, /* taken when no sites are named */
    IN_AUDIT = 1 << 1,
    MUST_BE_REPORTED = 1 << 2, /* a call that succeeds all the same has swallowed an error */
    /* A rank may get here only through another's visit, and so not at all once that has failed. */
    DEPENDS_ON_PEER = 1 << 3,
    /* Its visits in one call are different fault points even if their stacks are the same. */
    NUMBERS_VISITS = 1 << 4,
    /* Most constructors reach it through the same code, so an audit need not fail every visit. */
    SHARED_BY_CALLS = 1 << 5,
};

/* The least that has to go wrong for something to happen. docs/findings.md explains each. */
enum trigger {
    TRIGGER_UNKNOWN,
    TRIGGER_NONE,
    TRIGGER_PROGRAM,
    TRIGGER_PEER,
    TRIGGER_RESOURCE,
};

struct site_spec {
    const char *name;
    const char *step; /* in a few plain words, for the head of a column */
    const char *what_fails;
    const char *state_left;
    unsigned traits;
    int revision;         /* see revision.h */
    enum trigger trigger; /* of the real step's failure */
};

extern const struct site_spec site_specs[SITE_COUNT];

/* Ignores letter case. Returns SITE_COUNT for an unknown name. */
enum site site_from_name(const char *name);

static inline bool site_has(enum site site, unsigned traits)
{
    return site_specs[site].traits & traits;
}

/* Whether Open MPI itself releases the new communicator when this step fails. */
static inline bool site_releases_communicator(enum site site)
{
    return site == SITE_ADD_COMM || site == SITE_COLL_SELECT;
}
