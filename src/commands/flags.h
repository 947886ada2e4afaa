/* Reads a subcommand's flags. They are applied separately, so that they can override a file's. */
#pragma once

#include "src/commands/commands.h"

typedef struct {
    GPtrArray *given; /* settings and values in turn */
    GStrv operands;
} Flags;

Flags *flags_parse(const struct command *command, char **argv, GError **error);
void flags_free(Flags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flags, flags_free)

bool flags_apply(const Flags *flags, Campaign *campaign, GError **error);

/* For a command that takes no operands. */
bool flags_refuse_operands(const Flags *flags, GError **error);
