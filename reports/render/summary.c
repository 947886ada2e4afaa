#include "reports/render/summary.h"

static void append_part(GString *text, guint count, const char *words)
{
    if (count)
        g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", count, words);
}

static const char *comparison(const Report *report)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    guint new = count_changes(report->findings, CHANGE_NEW);
    guint grown = count_changes(report->findings, CHANGE_GROWN);
    guint fixed = count_changes(report->gone, CHANGE_FIXED);

    g_string_printf(parts, "%u new", new);
    append_part(parts, grown, "grown");
    append_part(parts, fixed, "fixed");
    append_part(parts, count_changes(report->findings, CHANGE_UNCHANGED), "unchanged");
    append_part(parts, count_changes(report->gone, CHANGE_NOT_COMPARED), "not compared");
    const char *judgement = fixed ? "Better than" : "No worse than";
    if (report_is_inconclusive(report))
        judgement = "Against";
    return text_printf("%s the baseline: %s", new + grown ? "Worse than" : judgement, parts->str);
}

const char *report_summary(const Report *report)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    guint not_reached = report_count_outcomes(report, OUTCOME_NOT_REACHED);
    const char *findings =
        report->findings->len ? counted(report->findings->len, "finding") : "No findings";

    append_part(parts, report_count_outcomes(report, OUTCOME_ERROR), "in error");
    append_part(parts, not_reached, "not reached");
    if (report->suppressed->len)
        g_string_append_printf(parts, "%s%s suppressed", parts->len ? ", " : "",
                               counted(report->suppressed->len, "finding"));
    return text_printf(
        "%s%s in %s%s%s%s%s%s.", report_is_inconclusive(report) ? "Inconclusive. " : "",
        report->has_baseline ? comparison(report) : findings,
        counted(report->scenarios->len, "scenario"), parts->len ? " (" : "", parts->str,
        parts->len ? ")" : "", report->mpi_version ? " on Open MPI " : "",
        report->mpi_version ? report->mpi_version : "");
}
