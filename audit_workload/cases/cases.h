/* The cases of the audit, each of which tests one MPI call. A case makes its call and frees
 * whatever the call gave it, so anything left over was leaked by Open MPI. */
#pragma once

#include <stddef.h>

#include "audit_workload/cases/parents.h"

struct case_context {
    MPI_Comm parent;
    int rank; /* this process's rank in `parent` */
    int size;
    int members; /* how many of the parent's first ranks are to be in the result */
    bool reorders;
    char **argv;
};

enum case_trait {
    LEAVES_ONE_OUT = 1 << 0,
    LEAVES_ALL_OUT = 1 << 1,
    REORDERS = 1 << 2,
    NEEDS_LAUNCHER = 1 << 3,
    REACHES_OTHER_JOBS = 1 << 4,
    STARTS_MPI_ITSELF = 1 << 5, /* it runs without MPI_Init, and has no parent */
    NEEDS_MPI_4 = 1 << 6,
    ON_REQUEST = 1 << 7,
    SINCE_REVISION_2 = 1 << 8, /* see inject/revision.h */
    SINCE_REVISION_3 = 1 << 9,
    WITHOUT_IDS = 1 << 10,     /* the context ids run out once its parent has been made */
    REPEATS = 1 << 11,         /* the call is made many times, with no fault */
    IS_REFUSED = 1 << 12,      /* its arguments are wrong */
    SENDS_EDGES = 1 << 13,     /* see pass_edge_tags() */
    IS_SLOW = 1 << 14,         /* a reproducer repeats it only a few times */
    NO_FAULTS = 1 << 15,       /* another case has the same fault points */
    RACES_BEFORE_5 = 1 << 16,  /* it is ON_REQUEST in older releases */
    STAYS_CONNECTED = 1 << 17, /* see stay_connected() */
    USES_SESSION = 1 << 18,    /* to start MPI, which it can thus do again */
};

struct audit_case {
    const char *name;
    /* Returns the call's error code. If the call made a communicator, `*result` receives it for the
     * runner to free. */
    int (*run)(const struct case_context *context, MPI_Comm *result);
    const char *function_name;
    enum parent_kind parent;
    unsigned traits;
    /* A bit for each further kind of parent. Each gives a case, NAME:PARENT, of revision 2 or
     * of its parent's. */
    unsigned other_parents;
};

#define PARENT(kind) (1U << ON_##kind)
#define ANY_TOPOLOGY (PARENT(CART) | PARENT(GRAPH) | PARENT(DIST_GRAPH))
#define ANY_INTRA (ANY_TOPOLOGY | PARENT(ATTRIBUTES) | PARENT(SELF) | PARENT(SESSION))
#define ANY_PARENT (ANY_INTRA | PARENT(INTER))

#define CONNECTS (NEEDS_LAUNCHER | REACHES_OTHER_JOBS)
#define REPEATED (SINCE_REVISION_3 | REPEATS)

/* When the ids run out on several ranks, Open MPI abandons its messages, and a race decides what is
 * lost. The default audit has to give the same result each time, and so leaves these out. */
#define ALL_WITHOUT_IDS (SINCE_REVISION_3 | WITHOUT_IDS | ON_REQUEST)

/* Each table ends with an entry whose name is NULL. */
extern const struct audit_case connection_cases[];
extern const struct audit_case constructor_cases[];
extern const struct audit_case container_cases[];
extern const struct audit_case duplicate_cases[];
extern const struct audit_case group_cases[];
extern const struct audit_case recovery_cases[];
extern const struct audit_case spawn_cases[];
extern const struct audit_case split_cases[];
extern const struct audit_case start_cases[];
extern const struct audit_case topology_cases[];

#define SPAWNED_CHILD "--spawned-child"

/* Makes a second communicator of two jobs, and leaves both to MPI_Finalize. A spawned child does so
 * if it is given a further argument. */
void stay_connected(MPI_Comm other_job);

/* To be called before a case that SENDS_EDGES is repeated. */
void pass_edge_tags(MPI_Comm parent);

/* Says that the communicator is no leak, although the case does not free it. */
void leave_to_finalize(MPI_Comm communicator);
