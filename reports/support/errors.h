/* The command's exit statuses, and helpers that set a GError carrying one of them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define COMMFAULT_ERROR g_quark_from_static_string("commfault")

/* These are also the codes of the errors in the COMMFAULT_ERROR domain. */
enum exit_status {
    EXIT_CLEAN,
    EXIT_FINDINGS,
    EXIT_BAD_INPUT,
    EXIT_INCONCLUSIVE,
};

/* Sets the error, and returns false. */
G_GNUC_PRINTF(3, 4)
bool fail_with(GError **error, enum exit_status status, const char *format, ...);

/* refuse_input is for bad usage or input, and give_up is for a run that cannot go on. */
#define refuse_input(error, ...) fail_with(error, EXIT_BAD_INPUT, __VA_ARGS__)
#define give_up(error, ...) fail_with(error, EXIT_INCONCLUSIVE, __VA_ARGS__)
