/* Notes which lines of --diff run. Each gets a breakpoint, which is removed when it is first
 * reached. common/probe_format.h says how the command tells where they are. Nothing here needs the
 * lock. */
#pragma once

#include <stdbool.h>

/* Call it once, before the program has any thread. */
void probes_start(void);

/* Call it whenever libraries have been loaded or unloaded, in a process that has an MPI library.
 * Open MPI's own libraries get theirs only after the first call with `includes_mpi`, because the
 * shim reads their code when it starts. */
void probes_catch_up(bool includes_mpi);

/* The stepper, which sets breakpoints too, takes the place of a probe with these. The first removes
 * the probe at an address, and the second also notes that its instruction is about to run. */
void probe_lift(const void *address);
void probe_pass(const void *address);
