/* Ends the processes of one launch on this host, by pid and never by name. A process belongs to the
 * launch if it is in the launcher's session, or has the launch's unique token in its
 * environment. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Asks each rank with a ledger in the folder to write its stack there, and then kills the ranks.
 * Returns false if there was no rank to kill. */
bool processes_stop_ranks(pid_t session, const char *token, const char *folder);

void processes_kill_all(pid_t session, const char *token);
