#include "src/commands/presenting.h"

#include <errno.h>
#include <unistd.h>

#include "src/engine/store/results.h"
#include "src/input/suppression_file.h"
#include "src/readers/source_files.h"

void report_filters_default_root(ReportFilters *filters)
{
    g_autofree char *current_folder = g_get_current_dir();

    if (!filters->own_code.source_root)
        filters->own_code.source_root = intern(current_folder);
}

bool report_filters_load(ReportFilters *filters, const Campaign *campaign, GError **error)
{
    g_auto(ReportFilters) unused = {0};

    filters->owner = campaign->owner;
    filters->fails_on_warnings = campaign->fails_on_warnings;
    filters->own_code =
        (struct own_code){campaign->under_test, campaign->render_options.source_root};
    /* Stored results keep the root that they were made with. */
    if (campaign->mode != MODE_REPORT)
        report_filters_default_root(filters);
    filters->suppressions = campaign->suppressions ? entity_list_new() : NULL;
    if (campaign->suppressions &&
        !suppressions_load(campaign->suppressions, filters->suppressions, error))
        return false;
    if (campaign->new_suppressions && g_file_test(campaign->new_suppressions, G_FILE_TEST_EXISTS))
        return refuse_input(error, "%s exists, and is left as it is; name a new file",
                            campaign->new_suppressions);
    if (!campaign->baseline)
        return true;
    filters->baseline = report_of_paths((const char *[]){campaign->baseline, NULL}, &unused, error);
    return filters->baseline &&
           (filters->baseline->scenarios->len > 0 ||
            refuse_input(error, "the baseline %s has no scenarios", campaign->baseline));
}

bool finish_report(const ReportFilters *filters, const Campaign *campaign, Report *report,
                   GError **error)
{
    g_autoptr(GPtrArray) stored_defects = entity_list_new();

    entity_append_all(stored_defects, report->defects);
    report_filters_apply(filters, report);
    report_add_sources(report, campaign->render_options.source_root, stored_defects);
    return !campaign->new_suppressions ||
           suppressions_write(campaign->new_suppressions, report->findings, error);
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
