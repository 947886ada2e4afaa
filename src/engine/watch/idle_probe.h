/* Proves that a job can never go on: every rank is polling for a message, and none is on its way.
 * That takes milliseconds, but works only if everything that could end a wait is in sight. */
#pragma once

#include "src/engine/watch/processes.h"
#include "src/engine/watch/shared_memory.h"

struct idle_probe {
    /* Its launcher might be about to answer a rank. NULL for forked ranks, which have none. */
    const struct launch_processes *launch;
    bool only_calls_mpi; /* the audit's workload, whose messages are small and stay on this host */
    SharedMemory *memory;
    GArray *earlier; /* the headers at the start of the current round */
    guint64 fingerprint;
    guint repeats; /* of that fingerprint */
};

/* Call it regularly with fresh headers, once a fault has fired. */
bool idle_probe_look(struct idle_probe *probe, GArray *headers);

void idle_probe_clear(struct idle_probe *probe);
