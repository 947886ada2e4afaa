/* Finds the communicators that a component of Open MPI keeps in a global variable until it closes.
 */
#pragma once

/* Marks each as Open MPI's own, like those made while MPI starts. Call it before the last check of
 * the counts. */
void global_holders_find(void);
