/* Finds and signals the processes of one launch on this host, by pid and never by name. A process
 * belongs to the launch if it is the launcher, has the launch's unique token in its environment, or
 * descends from such a process. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct launch_processes {
    pid_t launcher; /* 0 once it has ended */
    char *token;
    const char *folder; /* of the ledgers */
};

/* Returns how many there were. The signal 0 only counts them. */
unsigned processes_signal(const struct launch_processes *launch, int signal_number);

/* Asks each rank to write its stack to its ledger, and then kills the ranks. Returns false if there
 * was no rank to kill. */
bool processes_stop_ranks(const struct launch_processes *launch);

void processes_kill_all(const struct launch_processes *launch);
