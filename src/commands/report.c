/* `commfault report`: prints the report of stored results or ledgers, and launches nothing. */
#include "src/commands/flags.h"
#include "src/commands/presenting.h"
#include "src/engine/base/task.h"
#include "src/engine/store/results.h"

enum exit_status command_report(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Campaign) campaign = campaign_new(command->mode);
    g_autoptr(Flags) flags = flags_parse(command, argv, error);
    g_auto(ReportFilters) stored_filters = {0};
    g_auto(ReportFilters) filters = {0};

    if (!flags || !flags_apply(flags, campaign, error) ||
        !report_filters_load(&filters, campaign, error) ||
        (!flags->operands[0] &&
         !refuse_input(error, "give an output folder, such as commfault-out")))
        return EXIT_BAD_INPUT;
    g_autoptr(Report) report =
        report_of_paths((const char *const *)flags->operands, &stored_filters, error);
    if (!report)
        return EXIT_BAD_INPUT;
    report_filters_complete(&filters, &stored_filters);
    /* A report.json has its defects in their places already. */
    if (report->defects->len == 0 || campaign->under_test)
        filters.own_code.source_root =
            filters.own_code.source_root ?: campaign_source_root(campaign);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (char **folder = flags->operands; *folder; folder++)
        g_ptr_array_add(folders, (char *)shell_word(*folder));
    if (finish_report(&filters, campaign, report, texts_joined(folders, " "), error))
        write_report(campaign, report, campaign->render, NULL, error);
    return report_exit_status(report);
}
