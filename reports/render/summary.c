#include "reports/render/summary.h"

#include "reports/model/titles.h"

static void append_text(GString *parts, const char *text)
{
    g_string_append_printf(parts, "%s%s", parts->len ? ", " : "", text);
}

static void append_part(GString *parts, guint count, const char *words)
{
    if (count)
        append_text(parts, text_printf("%u %s", count, words));
}

static guint count_defects(const GPtrArray *defects, enum change change)
{
    guint count = 0;

    EACH (const Defect *, defect, defects)
        count += defect->change == change;
    return count;
}

static guint count_aborted(const Report *report)
{
    guint count = 0;

    EACH (const Scenario *, scenario, report->scenarios)
        count += scenario->is_aborted;
    return count;
}

static guint count_set_aside_defects(const Report *report)
{
    g_autoptr(GHashTable) defects = g_hash_table_new(NULL, NULL);

    EACH (const Finding *, finding, report->set_aside)
        g_hash_table_add(defects, (char *)finding_defect_id(finding));
    return g_hash_table_size(defects);
}

static const char *comparison(const Report *report)
{
    guint new = count_defects(report->defects, CHANGE_NEW);
    guint grown = count_defects(report->defects, CHANGE_GROWN);
    guint fixed = count_defects(report->gone_defects, CHANGE_FIXED);
    guint fixed_findings = count_changes(report->gone, CHANGE_FIXED);
    g_autoptr(GString) parts = g_string_new(counted(new, "new defect"));

    append_part(parts, grown, "grown");
    append_part(parts, fixed, "fixed");
    append_part(parts, count_defects(report->defects, CHANGE_UNCHANGED), "unchanged");
    append_part(parts, count_defects(report->defects, CHANGE_UNCOVERED), "uncovered");
    append_part(parts,
                count_defects(report->defects, CHANGE_NOT_COMPARED) +
                    count_defects(report->gone_defects, CHANGE_NOT_COMPARED),
                "not compared");
    if (fixed_findings && !fixed)
        g_string_append_printf(parts, ", %s fewer", counted(fixed_findings, "finding"));
    const char *judgement = fixed_findings ? "Better than" : "No worse than";
    if (report_is_inconclusive(report))
        judgement = "Against";
    return text_printf("%s the baseline: %s", new + grown ? "Worse than" : judgement, parts->str);
}

const char *report_tally(const Report *report)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    guint not_reached = report_count_outcomes(report, OUTCOME_NOT_REACHED);
    const char *findings = report->findings->len
                               ? text_printf("%s, %s", counted(report->defects->len, "defect"),
                                             counted(report->findings->len, "finding"))
                               : "No findings";

    if (report->findings->len == 0 && report->suppressed->len + report->set_aside->len > 0)
        findings = "No findings that count";
    append_part(parts, report_count_outcomes(report, OUTCOME_ERROR), "in error");
    append_part(parts, not_reached, "not reached");
    append_part(parts, count_aborted(report), "aborted");
    if (report->warnings->len)
        append_text(parts, counted(report->warnings->len, "warning"));
    if (report->suppressed->len)
        append_text(parts,
                    text_printf("%s suppressed", counted(report->suppressed->len, "finding")));
    if (report->only_triggers)
        append_text(parts,
                    text_printf("%s set aside by --trigger %s%s%s",
                                counted(count_set_aside_defects(report), "defect"),
                                report->only_triggers, report->only_owner ? " and --owner " : "",
                                report->only_owner ?: ""));
    else if (report->only_owner)
        append_text(parts,
                    text_printf("%s set aside by --owner %s",
                                counted(report->set_aside->len, "finding"), report->only_owner));
    return text_printf("%s in %s%s%s%s%s%s.", report->has_baseline ? comparison(report) : findings,
                       counted(report->scenarios->len, "scenario"), parts->len ? " (" : "",
                       parts->str, parts->len ? ")" : "",
                       report->mpi_version ? " on Open MPI " : "",
                       report->mpi_version ? report->mpi_version : "");
}

const char *report_summary(const Report *report)
{
    return text_printf("%s%s", report_is_inconclusive(report) ? "Inconclusive. " : "",
                       report_tally(report));
}

/* Since the third revision, the shim follows Open MPI's blocks in an audit and in a failed call. */
static const char *unchecked_heap(const Report *report)
{
    EACH (const Scenario *, scenario, report->scenarios) {
        if (report->revision >= 3 && (scenario->call || scenario->path))
            return report->programs->len ? text_of("Plain heap memory was checked only inside the "
                                                   "failed calls; --valgrind checks the rest.")
                                         : NULL;
    }
    return text_of("Plain heap memory was not checked; --valgrind does that.");
}

const char *unchecked_note(const Report *report)
{
    guint uncompared = count_changes(report->findings, CHANGE_NOT_COMPARED);

    if (uncompared)
        return text_printf(
            "Not compared: %s from scenarios or checks that the baseline did not have. "
            "Renew the baseline to compare them.",
            counted(uncompared, "finding"));
    /* Older reports do not say whether Valgrind ran. */
    if (report->findings->len == 0 && report->revision && !report->has_checked_heap &&
        !report_is_inconclusive(report))
        return unchecked_heap(report);
    return NULL;
}

static bool is_plain(const Ending *ending)
{
    return !ending || (ending->how == HOW_EXIT && !ending->status && ending->stack->len == 0);
}

static const char *endings_tally(const Report *report)
{
    static const char *const nouns[] = {
        [HOW_EXIT] = "exit",       [HOW_ABORT] = "abort",     [HOW_MPI_ERROR] = "fatal MPI error",
        [HOW_HANG] = "standstill", [HOW_TIMEOUT] = "timeout", [HOW_SIGNAL] = "fatal signal"};
    g_autoptr(GString) parts = g_string_new(NULL);
    guint counts[G_N_ELEMENTS(nouns)] = {0};

    EACH (const Scenario *, scenario, report->scenarios)
        counts[scenario->ending ? scenario->ending->how : 0] += scenario->ending != NULL;
    for (size_t how = 0; how < G_N_ELEMENTS(nouns); how++) {
        if (counts[how])
            append_text(parts, counted(counts[how], nouns[how]));
    }
    return text_printf("Endings: %s.", parts->str);
}

GPtrArray *ending_lines(const Report *report)
{
    enum {
        MOST_SENTENCES = 3
    };
    GPtrArray *lines = g_ptr_array_new();
    bool is_audit = report->programs->len == 0;
    bool needs_tally = false;

    EACH (const Scenario *, scenario, report->scenarios) {
        /* In an audit, every crash and hang is a defect in the list that follows. */
        if (is_plain(scenario->ending) || (is_audit && (scenario->findings->len || scenario->site)))
            continue;
        if (scenario->fault_free_run || lines->len == MOST_SENTENCES)
            needs_tally |= scenario->fault_free_run != NULL;
        else
            texts_add_once(lines, ending_sentence(scenario->ending));
    }
    if (needs_tally)
        g_ptr_array_add(lines, (char *)endings_tally(report));
    return lines;
}

const char *renewal_advice(const Report *report)
{
    guint fixed = count_defects(report->gone_defects, CHANGE_FIXED);

    return report->renewal
               ? text_printf("Fixed since the baseline: %s. To keep it that way, renew the "
                             "baseline with: %s",
                             fixed ? counted(fixed, "defect")
                                   : counted(count_changes(report->gone, CHANGE_FIXED), "finding"),
                             report->renewal)
               : NULL;
}

GPtrArray *lines_not_run(const Report *report)
{
    GPtrArray *lines = g_ptr_array_new();

    EACH (ChangedLine *, line, report->changed_lines) {
        if (!line->has_run)
            g_ptr_array_add(lines, line);
    }
    return lines;
}

const char *changed_line_place(const ChangedLine *line)
{
    return text_printf("%s:%" G_GINT64_FORMAT "%s", line->file ?: "?", line->line,
                       line->stands_for_deletion ? " (beside a deletion)" : "");
}

const char *coverage_summary(const Report *report)
{
    g_autoptr(GPtrArray) missed = lines_not_run(report);
    guint total = report->changed_lines->len;

    if (!report->has_diff)
        return NULL;
    if (total == 0)
        return text_of("No changed line has code that was loaded, so this result says nothing "
                       "about the change.");
    return text_printf("%u of %s ran.%s", total - missed->len, counted(total, "changed line"),
                       missed->len ? " This result says nothing about the others." : "");
}

GPtrArray *opening_lines(const Report *report)
{
    GPtrArray *lines = ending_lines(report);

    texts_add_once(lines, coverage_summary(report));
    texts_add_once(lines, renewal_advice(report));
    texts_add_once(lines, unchecked_note(report));
    return lines;
}

GPtrArray *uncounted_findings(const Report *report)
{
    GPtrArray *lines = g_ptr_array_new();

    EACH (const Finding *, finding, report->suppressed)
        g_ptr_array_add(
            lines, (char *)text_printf("suppressed %s [%s]", finding_title(finding), finding->id));
    EACH (const Finding *, finding, report->set_aside)
        g_ptr_array_add(
            lines, (char *)text_printf("set aside %s [%s]", finding_title(finding), finding->id));
    return lines;
}

const char *inconclusive_reason(const Report *report)
{
    const Scenario *first = NULL;
    guint count = 0;

    if (!report_is_inconclusive(report))
        return NULL;
    if (report->problems->len > 0)
        return g_ptr_array_index(report->problems, 0);
    EACH (const Scenario *, scenario, report->scenarios) {
        if (scenario_is_inconclusive(scenario) && count++ == 0)
            first = scenario;
    }
    if (!first)
        return report_count_outcomes(report, OUTCOME_ERROR) ? "No job ran to its end."
                                                            : "No scenario reached its fault.";
    const char *note = first->note ? first->note : "It did not finish.";
    if (report->scenarios->len == 1)
        return note;
    return text_printf("%s: %s%s", first->id, note,
                       count > 1 ? text_printf(" %s could not be judged either.",
                                               counted(count - 1, "more scenario"))
                                 : "");
}

const char *report_subject(const Report *report)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new();
    guint tests = 0;

    EACH (const Scenario *, scenario, report->scenarios) {
        tests += scenario->part_of != NULL;
        if (scenario->part_of && scenario->command->len > 0)
            texts_add_once(commands, scenario_label(&(Scenario){.command = scenario->command}));
    }
    /* The program of a suite is often just an interpreter. */
    if (tests > 1)
        return commands->len == 1 ? text_printf("%s of %s", counted(tests, "test"),
                                                (const char *)commands->pdata[0])
                                  : counted(tests, "test");
    if (report->programs->len > 0)
        return texts_listed(report->programs);
    return report->mpi_version ? text_printf("Open MPI %s", report->mpi_version) : "An MPI job";
}

const char *forking_summary(const Report *report)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    guint forked = 0;

    EACH (const Scenario *, scenario, report->scenarios) {
        char *reason = (char *)scenario->not_forked;
        forked += scenario->is_forked;
        texts_add_once(reasons, reason);
        g_hash_table_insert(
            counts, reason,
            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, reason)) + 1));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "Forked: %s.", counted(forked, "scenario"));
    EACH (const char *, reason, reasons)
        g_string_append_printf(text, " Launched alone, because %s: %u.", reason,
                               GPOINTER_TO_UINT(g_hash_table_lookup(counts, reason)));
    return forked || reasons->len ? text_of(text->str) : NULL;
}
