#include "src/commands/presenting.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "reports/compare/small_baseline.h"
#include "src/engine/base/task.h"
#include "src/engine/store/results.h"
#include "src/input/input_file.h"
#include "src/input/suppression_file.h"
#include "src/readers/source_files.h"

static bool may_become_baseline(const char *path)
{
    GStatBuf status;

    if (g_stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return true;
    g_autoptr(Report) earlier = S_ISREG(status.st_mode) ? report_file_load(path, NULL) : NULL;
    return earlier != NULL;
}

static bool load_baseline(ReportFilters *filters, const Campaign *campaign, GError **error)
{
    g_auto(ReportFilters) stored = {0};

    filters->baseline = report_of_paths((const char *[]){campaign->baseline, NULL}, &stored, error);
    if (!filters->baseline)
        return false;
    if (g_file_test(campaign->baseline, G_FILE_TEST_IS_REGULAR))
        filters->baseline_file = campaign->baseline;
    /* An output folder has the places as the judge has left them. */
    if (filters->baseline->defects->len == 0 && filters->baseline->version) {
        stored.own_code.source_root = stored.own_code.source_root ?: campaign_source_root(campaign);
        report_place_in_own_code(filters->baseline, &stored.own_code);
    }
    return filters->baseline->scenarios->len > 0 ||
           refuse_input(error, "the baseline %s has no scenarios", campaign->baseline);
}

bool report_filters_load(ReportFilters *filters, const Campaign *campaign, GError **error)
{
    filters->owner = campaign->owner;
    filters->fails_on_warnings = campaign->fails_on_warnings;
    filters->own_code =
        (struct own_code){campaign->under_test, campaign->render_options.source_root};
    /* Stored results keep the root that they were made with. */
    if (campaign->mode != MODE_REPORT)
        filters->own_code.source_root = campaign_source_root(campaign);
    filters->is_one_test = campaign->acts_as_test;
    filters->code.diff = campaign->diff;
    filters->suppressions = campaign->suppressions ? entity_list_new() : NULL;
    if (campaign->suppressions &&
        !suppressions_load(campaign->suppressions, filters->suppressions, error))
        return false;
    if (campaign->new_suppressions && g_file_test(campaign->new_suppressions, G_FILE_TEST_EXISTS))
        return refuse_input(error, "%s exists, and is left as it is; name a new file",
                            campaign->new_suppressions);
    if (campaign->new_baseline && !may_become_baseline(campaign->new_baseline))
        return refuse_input(error, "%s exists and is not a baseline, so it is left as it is",
                            campaign->new_baseline);
    return !campaign->baseline || load_baseline(filters, campaign, error);
}

static void render_small_baseline(GString *out, const Report *report,
                                  const struct render_options *options)
{
    (void)options;
    small_baseline_write(out, report);
}

static bool write_baseline(const Campaign *campaign, const Report *report, GError **error)
{
    if (report->problems->len > 0 && !report->has_failed_test)
        return give_up(error, "%s is left as it is, because the result is incomplete: %s",
                       campaign->new_baseline, (const char *)report->problems->pdata[0]);
    return write_report(campaign, report, render_small_baseline, campaign->new_baseline, error);
}

bool finish_report(ReportFilters *filters, const Campaign *campaign, Report *report,
                   const char *folders, GError **error)
{
    g_autoptr(GPtrArray) stored_defects = entity_list_new();
    g_autoptr(Sources) sources = sources_new(campaign->render_options.source_root);

    entity_append_all(stored_defects, report->defects);
    filters->code.find_file = sources_find_in_build;
    filters->code.context = sources;
    report_filters_apply(filters, report);
    sources_add_excerpts(sources, report, stored_defects);
    if (filters->baseline)
        report->renewal = filters->baseline_file && !campaign->new_baseline &&
                                  count_changes(report->gone, CHANGE_FIXED)
                              ? text_printf("commfault report %s --write-baseline %s", folders,
                                            shell_word(filters->baseline_file))
                              : NULL;
    return (!campaign->new_suppressions ||
            suppressions_write(campaign->new_suppressions, report->findings, error)) &&
           (!campaign->new_baseline || write_baseline(campaign, report, error));
}

static bool wants_colour(void)
{
    const char *refusal = g_getenv("NO_COLOR");

    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool write_report(const Campaign *campaign, const Report *report, renderer *render,
                  const char *path, GError **error)
{
    g_autofree char *current_folder = g_get_current_dir();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    struct render_options options = campaign->render_options;

    options.uses_colour = !path && wants_colour();
    options.source_root = options.source_root ? options.source_root : current_folder;
    render(text, report, &options);
    if (path ? g_file_set_contents_full(path, text->str, (gssize)text->len,
                                        G_FILE_SET_CONTENTS_CONSISTENT |
                                            G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                        0666, &problem)
             : fwrite(text->str, 1, text->len, stdout) == text->len && fflush(stdout) == 0)
        return true;
    return give_up(error, "cannot write the report: %s",
                   problem ? problem->message : g_strerror(errno));
}
