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

/* Each sets an error and returns false: for bad usage or input, and for a run that cannot go on. */
G_GNUC_PRINTF(2, 3) bool refuse_input(GError **error, const char *format, ...);
G_GNUC_PRINTF(2, 3) bool give_up(GError **error, const char *format, ...);
