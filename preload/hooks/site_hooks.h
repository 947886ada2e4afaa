/* Stands in front of Open MPI's internal functions at the fault sites. */
#pragma once

/* The PML's add_comm is a pointer and not a symbol; it is chosen while MPI starts. */
void site_hooks_attach_to_pml(void);
