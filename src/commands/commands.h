/* The entry points of the subcommands. Each gets its own name as argv[0] and returns the exit
 * status. If it sets a commfault error, the error's code is the exit status instead. */
#pragma once

#include "src/input/campaign.h"

struct command;

typedef enum exit_status command_function(const struct command *command, char **argv,
                                          GError **error);

struct command {
    const char *name;
    enum mode mode;
    const char *operands;
    const char *summary;
    command_function *run;
};

command_function command_launch, command_campaign, command_report, command_reproduce,
    command_doctor, command_sites;
