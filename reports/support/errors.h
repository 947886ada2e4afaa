#pragma once

#include <glib.h>
#include <stdbool.h>

#define COMMFAULT_ERROR g_quark_from_static_string("commfault")

/* Error codes are the command's exit statuses. */
enum exit_status {
    EXIT_CLEAN,
    EXIT_FINDINGS,
    EXIT_BAD_INPUT,
    EXIT_INCONCLUSIVE,
};

/* Sets the error, and returns false. */
G_GNUC_PRINTF(3, 4)
bool fail_with(GError **error, enum exit_status status, const char *format, ...);

/* For bad usage or input, and for a run that cannot go on. */
#define refuse_input(error, ...) fail_with(error, EXIT_BAD_INPUT, __VA_ARGS__)
#define give_up(error, ...) fail_with(error, EXIT_INCONCLUSIVE, __VA_ARGS__)
