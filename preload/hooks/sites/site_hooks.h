/* Hooks the internal functions of Open MPI that are sites, so that they can be made to fail. */
#pragma once

#include <stdbool.h>

/* Hooks the PML's add_comm, which is a function pointer and not a symbol. Call it after MPI has
 * started, because the PML is not chosen before then. */
void site_hooks_attach_to_pml(void);

/* Whether Open MPI has ever passed through a hook while it made a communicator. */
bool site_hooks_have_run(void);
