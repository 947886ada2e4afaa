/* Makes and frees the groups and parent communicators that the audit's cases start from. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

enum parent_kind {
    ON_WORLD,
    ON_ATTRIBUTES, /* with a cached attribute and an error handler of the program's */
    ON_CART,
    ON_HALF,
    ON_INTER,
};

MPI_Comm make_parent(enum parent_kind kind);

/* The first `count` ranks of the communicator's local group. */
MPI_Group first_ranks(MPI_Comm communicator, int count);

/* World ranks below this are the lower half. */
int world_middle(void);
bool is_in_lower_half(void);
MPI_Group world_half(bool lower);
int join_halves(MPI_Comm half, MPI_Comm *result);

void free_group(MPI_Group *group);
void free_communicator(MPI_Comm *communicator);
