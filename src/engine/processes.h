/* Finds the processes of one launch on this host, so that they are ended by id and never by name.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Of pid_t: those in the launch's session, and those that left it but still carry its token. */
GArray *processes_of_launch(pid_t session, const char *token);

bool processes_include(const GArray *processes, pid_t pid);
