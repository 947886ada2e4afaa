/* Notices Ctrl-C, Ctrl-Z and other requests to end or to pause, while jobs run. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct signal_watch {
    guint sources[3];
    struct sigaction earlier_pause_action;
};

/* Sets `*is_interrupted`, from the main loop, on SIGINT, SIGTERM or SIGHUP. */
void signal_watch_begin(struct signal_watch *watch, bool *is_interrupted);
void signal_watch_end(struct signal_watch *watch);

/* Whether Ctrl-Z was pressed since the last call. */
bool signal_watch_take_pause(void);
