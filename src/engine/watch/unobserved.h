/* Finds MPI programs that a command has started without the shim, as happens when a script gives
 * them a new environment. They leave no ledger, so only their processes show them. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Returns the name of such a program among the process and its descendants, or NULL. `observed` is
 * a set of ids that the function keeps, so that it does not look at a rank twice. */
const char *find_unobserved_program(pid_t process, GHashTable *observed);
