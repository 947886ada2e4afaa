/* The program's own heap calls are of no interest to the shim, and even a jump through it costs a
 * third of a malloc and a free. So they are bound to the C library, as they are without the shim.
 */
#pragma once

/* Changes the modules that are loaded now. Call it without the lock. */
void heap_bypass_start(void);
