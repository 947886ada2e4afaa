/* The subcommands that launch jobs: run, sweep, audit and campaign. Each builds a Campaign, has the
 * engine execute it, and writes the report. */
#include "src/commands/as_test.h"
#include "src/commands/flags.h"
#include "src/commands/presenting.h"
#include "src/engine/base/task.h"
#include "src/engine/breakpoint.h"
#include "src/engine/engine.h"
#include "src/engine/store/output_folder.h"
#include "src/engine/store/results.h"
#include "src/input/campaign_file.h"
#include "src/input/diff_file.h"

enum {
    FEW_DEFECTS = 5
};

static bool keeps_baseline_intact(const Campaign *campaign, GError **error)
{
    g_autofree char *baseline = campaign->baseline ? realpath(campaign->baseline, NULL) : NULL;
    g_autofree char *output = realpath(campaign->output, NULL);
    g_autofree char *report = output ? g_build_filename(output, "report.json", NULL) : NULL;

    if (baseline && output && (g_str_equal(baseline, output) || g_str_equal(baseline, report)))
        return refuse_input(error,
                            "this run would replace its baseline; choose another folder with -o");
    return true;
}

static bool load_diff(Campaign *campaign, GError **error)
{
    return !campaign->diff_file ||
           (campaign->diff =
                diff_file_load(campaign->diff_file, campaign_source_root(campaign), error));
}

/* A test's baseline is that of its suite, whose tests have their folders side by side. */
static const char *folders_of_results(const Campaign *campaign)
{
    g_autofree char *parent = g_path_get_dirname(campaign->output);

    return campaign->acts_as_test && campaign->is_output_given && variable_value(VARIABLE_NAME)
               ? text_printf("%s/*", shell_word(parent))
               : shell_word(campaign->output);
}

/* It has a folder of its own, so that earlier results stay. */
static enum exit_status run_dry(Campaign *campaign, GError **error)
{
    g_autofree char *folder =
        load_diff(campaign, error) ? g_dir_make_tmp("commfault-XXXXXX", error) : NULL;

    if (!folder)
        return EXIT_INCONCLUSIVE;
    campaign->output = intern(folder);
    g_autoptr(Journal) journal = campaign_execute(campaign, &(ReportFilters){0}, error);
    g_autoptr(Report) report = journal ? report_of_journal(journal) : NULL;
    enum exit_status status = report ? EXIT_CLEAN : EXIT_INCONCLUSIVE;
    for (guint index = 0; report && index < report->scenarios->len; index++) {
        const Scenario *scenario = report->scenarios->pdata[index];
        if (scenario->outcome != OUTCOME_ERROR)
            continue;
        g_printerr("commfault: the run '%s' gave no points: %s\n", scenario->id,
                   scenario->note ?: "it did not run");
        status = EXIT_INCONCLUSIVE;
    }
    output_folder_remove(folder);
    return status;
}

static enum exit_status execute(Campaign *campaign, GError **error)
{
    if (campaign->is_dry_run)
        return run_dry(campaign, error);
    g_auto(ReportFilters) filters = {0};
    g_autoptr(Journal) journal = keeps_baseline_intact(campaign, error) &&
                                         load_diff(campaign, error) &&
                                         report_filters_load(&filters, campaign, error)
                                     ? campaign_execute(campaign, &filters, error)
                                     : NULL;

    if (!journal)
        return EXIT_INCONCLUSIVE;
    g_autoptr(Report) report = report_of_journal(journal);
    g_autofree char *json = g_build_filename(campaign->output, "report.json", NULL);
    g_autofree char *markdown = g_build_filename(campaign->output, "report.md", NULL);
    /* Write the files first: a reader such as `head` may close standard output early, and the
     * SIGPIPE would end this process. */
    if (!finish_report(&filters, campaign, report, folders_of_results(campaign), error) ||
        !write_report(campaign, report, render_json, json, error) ||
        !write_report(campaign, report, render_markdown, markdown, error) ||
        (campaign->break_id && !replay_to_break(campaign, report, error)))
        return report_exit_status(report);
    if (campaign->acts_as_test) {
        const Report *own =
            g_hash_table_lookup(journal->results, ((const Scenario *)journal->plan->pdata[0])->id);
        return as_test_finish(campaign, own ? result_scenario(own) : NULL, report, error);
    }
    g_printerr("Wrote %s and %s\n", json, markdown);
    campaign->render_options.folders = shell_word(campaign->output);
    bool shows_all = campaign->mode == MODE_RUN && report->defects->len <= FEW_DEFECTS;
    write_report(campaign, report, shows_all ? render_text : render_overview, NULL, error);
    return report_exit_status(report);
}

enum exit_status command_launch(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Campaign) campaign = campaign_new(command->mode);
    g_autoptr(Flags) flags = flags_parse(command, argv, error);

    if (!flags || !flags_apply(flags, campaign, error) ||
        (command->mode == MODE_AUDIT && !flags_refuse_operands(flags, error)))
        return EXIT_BAD_INPUT;
    if (command->mode != MODE_AUDIT && !flags->operands[0]) {
        refuse_input(error, "there is no job to launch; try: commfault %s -- mpirun -n 4 ./app",
                     command->name);
        return EXIT_BAD_INPUT;
    }
    texts_add_all(campaign->command, (const char *const *)flags->operands);
    if (campaign->acts_as_test)
        as_test_begin(campaign);
    return execute(campaign, error);
}

enum exit_status command_campaign(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Campaign) campaign = campaign_new(command->mode);
    g_autoptr(Flags) flags = flags_parse(command, argv, error);

    if (!flags ||
        (g_strv_length(flags->operands) != 1 && !refuse_input(error, "give one campaign file")))
        return EXIT_BAD_INPUT;
    g_autoptr(YamlFile) file = yaml_file_load(flags->operands[0], error);
    if (!file || !campaign_read(campaign, file, error) || !flags_apply(flags, campaign, error))
        return EXIT_BAD_INPUT;
    return execute(campaign, error);
}
