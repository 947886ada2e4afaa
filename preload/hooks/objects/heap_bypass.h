/* Without rules, the program's own heap calls are of no interest to the shim, and going through it
 * would double their cost. So they are bound to the C library, as they are without the shim. */
#pragma once

/* These change the modules that are loaded now. Call them without the lock. */
void heap_bypass_start(void);

/* The shim has to see every free while it follows plain blocks, since a library such as PMIx frees
 * some that Open MPI has allocated. */
void heap_bypass_end(void);
