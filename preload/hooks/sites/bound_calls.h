/* A library that was linked with -Bsymbolic-functions calls its own functions directly, past the
 * loader and so past the shim. This points those calls at the hooks, in the process's memory only.
 * The functions themselves stay as they are, so the hooks call them as in any other build. */
#pragma once

/* Call it once, without the lock, before MPI starts. */
void bound_calls_redirect(void);
