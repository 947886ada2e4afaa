/* The sites `collective`, `message` and `completion`. Open MPI calls these operations through
 * tables of functions, whose entries are swapped for hooks. That is done only if a rule or the
 * trace needs one of the sites, since the program's own messages then pass through the hooks as
 * well. */
#pragma once

#include "preload/model/objects.h"

/* Hooks the PML and every communicator so far. Call it when MPI has started and the rules are
 * known. */
void operation_hooks_start(void);

/* For a communicator that has just got its collectives. */
void operation_hooks_attach(const struct object *communicator);
