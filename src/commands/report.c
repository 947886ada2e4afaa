/* `commfault report`: prints the report of stored results or ledgers, and launches nothing. */
#include "reports/compare/suppress.h"
#include "src/commands/flags.h"
#include "src/commands/presenting.h"

static enum exit_status show_defect(const Campaign *campaign, Report *report, GError **error)
{
    enum exit_status status = report_exit_status(report);
    const Defect *defect = defect_named(report, campaign->defect, error);

    if (!defect)
        return EXIT_BAD_INPUT;
    report_keep_defect(report, defect);
    write_report(campaign, report,
                 campaign->render == render_text ? render_one_defect : campaign->render, NULL,
                 error);
    return status;
}

enum exit_status command_report(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Campaign) campaign = campaign_new(command->mode);
    g_autoptr(Flags) flags = flags_parse(command, argv, error);

    if (!flags || !flags_apply(flags, campaign, error) ||
        (!flags->operands[0] &&
         !refuse_input(error, "give an output folder, such as commfault-out")))
        return EXIT_BAD_INPUT;
    g_autoptr(Report) report = stored_report(campaign, (const char *const *)flags->operands, error);
    if (!report)
        return EXIT_BAD_INPUT;
    if (campaign->defect)
        return show_defect(campaign, report, error);
    write_report(campaign, report, campaign->render, NULL, error);
    return report_exit_status(report);
}
