/* `commfault sites`: prints the table of the steps that can be made to fail. */
#include "inject/sites.h"

#include "src/commands/flags.h"

#define ROW "%-14s%-57s%-44s%s\n"

static const char *taken_by(const struct site_spec *site)
{
    if (site->traits & IN_SWEEP)
        return "sweep, audit";
    return site->traits & IN_AUDIT ? "audit" : "-";
}

enum exit_status command_sites(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Flags) flags = flags_parse(command, argv, error);

    if (!flags || !flags_refuse_operands(flags, error))
        return EXIT_BAD_INPUT;
    printf(ROW, "site", "what fails", "state left behind", "by default in");
    for (const struct site_spec *site = site_specs; site < site_specs + SITE_COUNT; site++)
        printf(ROW, site->name, site->what_fails, site->state_left, taken_by(site));
    return EXIT_CLEAN;
}
