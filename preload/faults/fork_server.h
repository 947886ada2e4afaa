/* Turns a rank into a fork server, which forks a child for each scenario that the command orders.
 * That is far cheaper than a launch. The protocol is in common/fork_protocol.h. */
#pragma once

#include <stdbool.h>

/* Call it before MPI starts any thread. Returns whether this process is to be a fork server. */
bool fork_server_start(void);

/* Returns only in a child, which has the scenario's variables in its environment and a ledger of
 * its own. The server itself ends here, so it never runs the rest of the program. Call it without
 * the lock. */
void fork_server_run(void);
