/* Parses a subcommand's flags. Applying them to a campaign is a separate step, so that they can
 * override the settings of a campaign file that is read in between. */
#pragma once

#include "src/commands/commands.h"

typedef struct {
    GPtrArray *given; /* pairs of a struct setting and its value, one after the other */
    GStrv operands;
} Flags;

Flags *flags_parse(const struct command *command, char **argv, GError **error);
void flags_free(Flags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flags, flags_free)

bool flags_apply(const Flags *flags, Campaign *campaign, GError **error);

/* Sets an error and returns false if any operand was given. */
bool flags_refuse_operands(const Flags *flags, GError **error);
