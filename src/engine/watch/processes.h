/* Finds and signals the processes of one launch on this host, by pid and never by name. A process
 * belongs to the launch if it is the launcher, has the launch's unique token in its environment, or
 * descends from such a process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct launch_processes {
    pid_t launcher; /* 0 once it has ended */
    char *token;
    struct strangers *strangers;
};

struct launch_processes launch_processes_new(void);
void launch_processes_clear(struct launch_processes *launch);

/* Returns how many there were. The signal 0 only counts them. */
unsigned processes_signal(const struct launch_processes *launch, int signal_number);

/* Returns an array of pid_t. */
GArray *processes_of_launch(const struct launch_processes *launch);
bool processes_include(const GArray *processes, pid_t pid);

/* Asks each of the processes that has a ledger to write its stack there, and then kills it. Returns
 * false if there was no rank to kill. */
bool processes_stop_ranks(const GArray *processes, const GPtrArray *ledger_paths);

void processes_kill_all(const struct launch_processes *launch);

/* Returns an array of pid_t. */
GArray *threads_of(pid_t process);

/* Returns the kernel's letter, such as R for running and S for sleeping, or 0 if the thread is
 * gone. `sleeps` receives how often it has gone to sleep. */
char thread_state(pid_t thread, guint64 *sleeps);

/* Whether any of its threads is running, waiting to run, or stopped. */
bool process_has_waking_thread(pid_t process);
