/* Makes and frees the groups and parent communicators that the audit's cases start from. */
#pragma once

#include <stdbool.h>

#include "audit_workload/cases/newer_mpi.h"

enum parent_kind {
    ON_WORLD,
    ON_ATTRIBUTES, /* with a cached attribute and an error handler of the program's */
    ON_CART,
    ON_HALF,
    ON_INTER,
    ON_GRAPH,
    ON_DIST_GRAPH,
    ON_SELF,
    ON_SESSION,
    ON_HAN, /* its collectives are han's, which makes communicators of its own for the first one */
    ON_FAULT_TOLERANT,
    ON_UNCHECKED, /* the world, with the checks of arguments in the MPI functions switched off */
    /* On these three, a step fails with no fault injected. */
    ON_NO_IDS, /* MPI_COMM_SELF; see WITHOUT_IDS */
    ON_REFUSING_COPY,
    ON_REFUSING_DELETE,
    ON_BASIC_TOPOLOGY, /* the world, without the component treematch */
    ON_OSC_RDMA,       /* the world, with only this component for windows */
    ON_OSC_PT2PT,
    ON_WORLD_ATTRIBUTES, /* the world, with attributes on it and on MPI_COMM_SELF */
    PARENT_KIND_COUNT,
};

/* A function, and its name for the reproducers. */
#define NAMED(function) function, #function

struct parent_spec {
    const char *name;
    MPI_Comm (*make)(void);
    const char *maker_name;
    int fewest_ranks;
    bool is_since_revision_3;
    bool refuses;              /* calls on it are meant to fail */
    const char *needed_symbol; /* of the MPI library; or NULL */
    const char *variable;      /* one of Open MPI's that has to be set before MPI_Init; or NULL */
    const char *value;
};

extern const struct parent_spec parent_specs[PARENT_KIND_COUNT];

void free_parent(enum parent_kind kind, MPI_Comm *parent);

/* Makes a communicator of all the job's processes from a session. */
int world_of_session(MPI_Session session, MPI_Comm *result);

/* The first `count` ranks of the communicator's local group. */
MPI_Group first_ranks(MPI_Comm communicator, int count);

/* World ranks below this are the lower half. */
int world_middle(void);
bool is_in_lower_half(void);
MPI_Group world_half(bool lower);
int join_halves(MPI_Comm half, MPI_Comm *result);

void free_group(MPI_Group *group);
void free_communicator(MPI_Comm *communicator);

/* Frees the communicator if the call that was to make it succeeded. Returns `error`. */
int free_if_made(int error, MPI_Comm *made);
int disconnect_if_made(int error, MPI_Comm *made);

/* For a case whose arguments are wrong, so that its call has to fail. Returns MPI_SUCCESS. */
int expect_refusal(int error, MPI_Comm *result);

/* An info with a hint that every release accepts. */
MPI_Info make_info(void);
