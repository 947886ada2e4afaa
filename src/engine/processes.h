/* Ends the processes of one launch on this host, by id and never by name. They are those in its
 * session, and those that left it but still carry its token. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Has each rank with a ledger in the folder record its stack, and kills it. False for no rank. */
bool processes_stop_ranks(pid_t session, const char *token, const char *folder);

void processes_kill_all(pid_t session, const char *token);
