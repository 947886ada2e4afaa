/* Puts bytes through a reader, and through all that then uses its result. The fuzzers and the
 * seeded unit tests share these. Each returns whether the input was accepted. */
#pragma once

#include "reports/compare/defects.h"
#include "reports/compare/filters.h"
#include "reports/compare/small_baseline.h"
#include "src/engine/store/results.h"
#include "src/input/campaign_file.h"
#include "src/input/diff_file.h"
#include "src/input/input_file.h"
#include "src/input/suppression_file.h"
#include "src/judge/blame/blame.h"
#include "src/judge/findings/consequences.h"
#include "src/judge/findings/errors.h"
#include "src/judge/findings/leaks.h"
#include "src/judge/rank_outcomes.h"

typedef bool exercise(GBytes *bytes, GError **error);

static inline void render_every_way(Report *report)
{
    renderer *const renderers[] = {render_text,  render_json,  render_markdown,
                                   render_sarif, render_junit, render_html};
    struct render_options options = {true, "/src", "https://example.org/a/b", "abc"};

    report_gather_defects(report);
    for (size_t index = 0; index < G_N_ELEMENTS(renderers); index++) {
        g_autoptr(GString) out = g_string_new(NULL);
        renderers[index](out, report, &options);
        g_assert(g_utf8_validate(out->str, (gssize)out->len, NULL));
        g_assert(renderers[index] != render_markdown || out->len <= 65536);
    }
}

static inline bool exercise_report(GBytes *bytes, GError **error)
{
    g_autoptr(Report) report = report_file_parse("input", bytes, error);
    g_autoptr(Report) baseline = report ? report_file_parse("input", bytes, error) : NULL;

    if (!report)
        return false;
    render_every_way(report);
    report_filters_apply(
        &(ReportFilters){baseline->suppressions, .baseline = baseline, .own_code = {"*.c", "/src"}},
        report);
    render_every_way(report);
    g_autoptr(GString) small = g_string_new(NULL);
    small_baseline_write(small, report);
    return true;
}

static inline bool exercise_diff(GBytes *bytes, GError **error)
{
    g_autoptr(GPtrArray) diff = diff_parse("input", bytes, "/src", error);

    for (guint index = 0; diff && index < diff->len; index++)
        g_assert(!line_is_added(diff->pdata[index], line_after_change(diff->pdata[index], 0) - 1));
    return diff != NULL;
}

static inline bool exercise_journal(GBytes *bytes, GError **error)
{
    g_autoptr(Journal) journal = journal_parse("no-such-folder", bytes, error);
    g_autoptr(Report) report = journal ? report_of_journal(journal) : NULL;

    if (report)
        render_every_way(report);
    return report != NULL;
}

static inline bool exercise_ledger(GBytes *bytes, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_parse(bytes, error);

    if (!ledger)
        return false;
    g_autoptr(Report) report = entity_new(&report_schema);
    g_autoptr(Collector) findings = collector_new(report->findings);
    g_autoptr(Collector) live = collector_new(report->live);
    g_autoptr(ObjectGraph) graph = object_graph_new(ledger);
    g_autoptr(RankOutcomes) outcomes = rank_outcomes_new();
    rank_outcomes_add(outcomes, ledger);
    find_leaks(graph, findings, live);
    find_errors(graph, findings);
    link_consequences(findings->observations);
    blame_observations(ledger, findings->observations, true);
    collector_merge_rank(findings);
    collector_merge_rank(live);
    render_every_way(report);
    return true;
}

static inline bool exercise_campaign(GBytes *bytes, GError **error)
{
    g_autoptr(YamlFile) file = yaml_file_parse("input", bytes, error);
    g_autoptr(Campaign) campaign = campaign_new(MODE_RULES);

    return file && campaign_read(campaign, file, error);
}

static inline bool exercise_suppressions(GBytes *bytes, GError **error)
{
    g_autoptr(YamlFile) file = yaml_file_parse("input", bytes, error);
    g_autoptr(GPtrArray) suppressions = entity_list_new();

    return file && suppressions_read(file, suppressions, error);
}

static inline void discard_message(const char *message)
{
    (void)message;
}

/* Input is either accepted, or refused with a message. */
static inline bool try_input(exercise *run, const void *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;

    g_set_printerr_handler(discard_message);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    bool is_accepted = run(bytes, &error);
    g_assert(is_accepted == (error == NULL));
    return is_accepted;
}
