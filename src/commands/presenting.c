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
    filters->triggers = campaign->triggers;
    filters->fails_on_warnings = campaign->fails_on_warnings;
    filters->own_code =
        (struct own_code){campaign->under_test, campaign->render_options.source_root};
    /* Stored results keep the root that they were made with. */
    if (campaign->mode < MODE_REPORT)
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

Report *stored_report(Campaign *campaign, const char *const *paths, GError **error)
{
    g_auto(ReportFilters) stored_filters = {0};
    g_auto(ReportFilters) filters = {0};
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(Report) report = report_filters_load(&filters, campaign, error)
                                   ? report_of_paths(paths, &stored_filters, error)
                                   : NULL;

    if (!report)
        return NULL;
    report_filters_complete(&filters, &stored_filters);
    /* A report.json has its defects in their places already. */
    if (report->defects->len == 0 || campaign->under_test)
        filters.own_code.source_root =
            filters.own_code.source_root ?: campaign_source_root(campaign);
    for (; *paths; paths++)
        g_ptr_array_add(folders, (char *)shell_word(*paths));
    campaign->render_options.folders = texts_joined(folders, " ");
    return finish_report(&filters, campaign, report, campaign->render_options.folders, error)
               ? g_steal_pointer(&report)
               : NULL;
}

const Defect *defect_named(const Report *report, const char *name, GError **error)
{
    g_autofree char *word = g_strstrip(g_ascii_strdown(name, -1));
    guint64 number = 0;

    EACH (const Defect *, defect, report->defects) {
        if (g_str_equal(defect->id, word) || g_ptr_array_find(defect->findings, intern(word), NULL))
            return defect;
    }
    if (report->defects->len > 0 &&
        g_ascii_string_to_unsigned(word, 10, 1, report->defects->len, &number, NULL))
        return report->defects->pdata[number - 1];
    refuse_input(error, "there is no defect '%.60s'; the report has %s", name,
                 counted(report->defects->len, "defect"));
    return NULL;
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
