/* Renders a report as plain text for the terminal, with optional colour. */
#include "reports/render/describe_defect.h"
#include "reports/render/matrix.h"
#include "reports/render/overview.h"
#include "reports/render/render.h"
#include "reports/render/summary.h"

enum {
    SHOWN_FRAMES = 12
};

static glong column_width(const Matrix *matrix, guint column)
{
    glong width = g_utf8_strlen(g_ptr_array_index(matrix->sites, column), -1);

    for (guint row = 0; row < matrix->calls->len; row++)
        width = MAX(width, g_utf8_strlen(cell_text(matrix_cell(matrix, row, column)), -1));
    return width;
}

/* `widths` has that of the rows' names, and then those of the columns. */
static void write_columns(const struct page *page, const Matrix *matrix, guint first, guint end,
                          const glong *widths)
{
    g_string_append_c(page->out, '\n');
    write_cell(page, PLAIN, "", widths[0]);
    for (guint column = first; column < end; column++)
        write_cell(page, BOLD, matrix->sites->pdata[column],
                   column + 1 < end ? widths[column + 1] : 0);
    EACH (const char *, call, matrix->calls) {
        g_string_append_c(page->out, '\n');
        write_cell(page, PLAIN, call, widths[0]);
        for (guint column = first; column < end; column++) {
            const struct cell *cell = matrix_cell(matrix, index_call, column);
            const char *text = cell_text(cell);
            const char *style = g_str_equal(text, "ok") ? GREEN : PLAIN;
            if (cell->kinds || cell->outcomes & 1U << OUTCOME_ERROR)
                style = RED;
            write_cell(page, style, text, column + 1 < end ? widths[column + 1] : 0);
        }
    }
    g_string_append_c(page->out, '\n');
}

/* A matrix that is wider than the terminal comes in several parts. */
static void write_matrix(const struct page *page, const Matrix *matrix)
{
    g_autofree glong *widths = g_new0(glong, matrix->sites->len + 1);
    guint first = 0;

    EACH (const char *, call, matrix->calls)
        widths[0] = MAX(widths[0], CLAMP(g_utf8_strlen(call, -1), 1, 40));
    glong used = widths[0];
    for (guint column = 0; column < matrix->sites->len; column++) {
        widths[column + 1] = column_width(matrix, column);
        if (column > first && used + widths[column + 1] + 2 > TERMINAL_COLUMNS) {
            write_columns(page, matrix, first, column, widths);
            first = column;
            used = widths[0];
        }
        used += widths[column + 1] + 2;
    }
    write_columns(page, matrix, first, matrix->sites->len, widths);
    write_line(page->out, 0, matrix_legend(matrix));
}

static void write_stacks(GString *out, const GPtrArray *stacks)
{
    EACH (const LabelledStack *, labelled, stacks) {
        guint depth = shown_depth(labelled->stack);
        write_line(out, 4, text_printf("%s:", labelled->label ? labelled->label : "at"));
        for (guint index = 0; index < MIN(depth, SHOWN_FRAMES); index++)
            write_line(out, 6, frame_text(g_ptr_array_index(labelled->stack, index)));
        if (depth > SHOWN_FRAMES)
            write_line(out, 6, text_printf("and %s", counted(depth - SHOWN_FRAMES, "more frame")));
    }
}

static void write_facts(GString *out, const GArray *facts)
{
    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        write_line(out, 4, text_printf("%s: %s", fact->label, fact->text));
    }
}

void render_finding_text(GString *out, const Finding *finding)
{
    g_autoptr(GArray) facts = finding_facts(finding);
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);

    write_facts(out, facts);
    write_stacks(out, stacks);
}

void render_defect_text(GString *out, const Defect *defect)
{
    g_autoptr(GArray) facts = defect_facts(defect);
    g_autoptr(GPtrArray) excerpt = excerpt_lines(defect);

    write_facts(out, facts);
    if (excerpt->len > 0)
        write_line(out, 4, text_printf("%s:", excerpt_caption(defect)));
    EACH (const char *, line, excerpt)
        write_line(out, 4, line);
    if (defect->replay)
        write_line(out, 4, text_printf("replay: %s", defect->replay));
}

static const char *finding_entry(const Finding *finding)
{
    return text_printf("%s [%s]", finding_heading(finding), finding->id);
}

static void write_findings_with(const struct page *page, const Report *report, enum change change,
                                const char *heading)
{
    if (count_changes(report->findings, change))
        write_heading(page, heading);
    EACH (const Finding *, finding, report->findings) {
        if (finding->change == change)
            write_line(page->out, 4, finding_entry(finding));
    }
}

static void write_defect(const struct page *page, const Defect *defect, const char *number,
                         GHashTable *findings, bool shows_all)
{
    write_heading(page, text_printf("%s%s [%s]", number, defect->title, defect->id));
    render_defect_text(page->out, defect);
    EACH (const char *, id, defect->findings) {
        const Finding *finding = g_hash_table_lookup(findings, id);
        write_line(page->out, 2, finding_entry(finding));
        if (shows_all || finding_is_shown_in_full(defect, finding))
            render_finding_text(page->out, finding);
    }
}

void render_one_defect(GString *out, const Report *report, const struct render_options *options)
{
    struct page page = {out, options->uses_colour};
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);
    const Defect *defect = g_ptr_array_index(report->defects, 0);
    const char *hint = line_numbers_hint(report);
    gsize start = out->len;

    write_defect(&page, defect, "", findings, true);
    g_string_erase(out, (gssize)start, 1); /* the empty line before a heading */
    if (hint)
        write_line(out, 0, hint);
    if (report->programs->len == 0)
        write_line(out, 0,
                   text_printf("To file it: commfault reproduce %s %s -o bug", options->folders,
                               defect->id));
}

static void write_defects(const struct page *page, const Report *report)
{
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);

    EACH (const Defect *, defect, report->defects) {
        if (defect_fails(defect))
            write_defect(page, defect, text_printf("%u. ", index_defect + 1), findings, false);
    }
    if (report->gone->len || count_changes(report->findings, CHANGE_UNCHANGED))
        write_heading(page, "Findings that are also in the baseline");
    EACH (const Finding *, finding, report->gone)
        write_line(page->out, 4, finding_entry(finding));
    EACH (const Finding *, finding, report->findings) {
        if (finding->change == CHANGE_UNCHANGED)
            write_line(page->out, 4, finding_entry(finding));
    }
    write_findings_with(page, report, CHANGE_UNCOVERED,
                        "Findings that a crash or a hang has hidden in the baseline");
    write_findings_with(page, report, CHANGE_NOT_COMPARED,
                        "Findings that the baseline did not look for");
}

static void write_scenario_notes(const struct page *page, const Report *report)
{
    EACH (const char *, problem, report->problems)
        write_heading(page, problem);
    EACH (const Scenario *, scenario, report->scenarios) {
        if (!scenario_needs_attention(scenario))
            continue;
        write_heading(page, text_printf("%s: %s", scenario->id, outcome_names[scenario->outcome]));
        write_line(page->out, 4, scenario->note);
        write_stacks(page->out, scenario->waiting);
        g_auto(GStrv) lines = g_strsplit(scenario->output ? scenario->output : "", "\n", -1);
        for (char **line = lines; *line; line++)
            write_line(page->out, 4, text_printf("| %s", *line));
    }
}

static void write_warnings(const struct page *page, const Report *report)
{
    EACH (const Finding *, warning, report->warnings) {
        write_heading(page, text_printf("Warning: %s [%s]", warning_title(warning), warning->id));
        render_finding_text(page->out, warning);
    }
}

static void write_live_objects(const struct page *page, const Report *report)
{
    if (report->live->len)
        write_heading(page, "Live objects by creation site (the job has not finalized)");
    EACH (const Finding *, objects, report->live)
        write_line(page->out, 4, live_objects_text(objects));
}

void render_text(GString *out, const Report *report, const struct render_options *options)
{
    struct page page = {out, options->uses_colour};
    g_autoptr(Matrix) matrix = matrix_new(report);
    g_autoptr(GPtrArray) opening = opening_lines(report);
    g_autoptr(GPtrArray) uncounted = uncounted_findings(report);
    const char *forking = forking_summary(report);

    write_styled(&page, report_exit_status(report) == EXIT_CLEAN ? GREEN : RED,
                 report_summary(report));
    g_string_append_c(out, '\n');
    EACH (const char *, line, opening)
        write_line(out, 0, line);
    write_defect_list(&page, report, false);
    write_lines_not_run(&page, report);
    write_scenario_notes(&page, report);
    if (matrix)
        write_matrix(&page, matrix);
    write_defects(&page, report);
    write_warnings(&page, report);
    write_live_objects(&page, report);
    if (forking) {
        write_heading(&page, "How the scenarios were run");
        write_line(out, 4, forking);
    }
    if (report->limits->len)
        write_heading(&page, "Limits of this result");
    EACH (const char *, limit, report->limits)
        write_line(out, 4, limit);
    if (uncounted->len)
        write_heading(&page, "Findings that do not count");
    EACH (const char *, line, uncounted)
        write_line(out, 4, line);
    if (report->suppressions->len)
        write_heading(&page, "Suppressions");
    EACH (const Suppression *, entry, report->suppressions)
        write_line(out, 4, suppression_text(entry));
}
