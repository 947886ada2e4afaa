/* Renders a report as Markdown that fits GitHub's size limit for a pull request comment. */
#include "reports/render/describe_defect.h"
#include "reports/render/markdown_escape.h"
#include "reports/render/matrix.h"
#include "reports/render/render.h"
#include "reports/render/summary.h"

enum {
    GITHUB_LIMIT = 65536,
    /* Bytes kept free for closing tags, the list of omissions, and the marker by which the GitHub
     * Action finds its comment. */
    CLOSING_ROOM = 1500,
    MATRIX_ROOM = 12000,
    LIST_ROOM = 16000,
    SHOWN_FRAMES = 10,
    SHOWN_FINDINGS = 12,
};

struct document {
    GString *out;
    gsize limit;
    const struct render_options *options;
    GString *omissions;
    GHashTable *findings;     /* by id */
    const GPtrArray *failing; /* the defects at the top */
};

/* If the output has grown past the limit, removes what was written since `start` and returns
 * false. */
static bool keep_if_it_fits(const struct document *document, gsize start, gsize limit)
{
    if (document->out->len <= limit)
        return true;
    g_string_truncate(document->out, start);
    return false;
}

static void note_omission(const struct document *document, guint count, const char *noun)
{
    if (count)
        g_string_append_printf(document->omissions, "%s%s", document->omissions->len ? ", " : "",
                               counted(count, noun));
}

static void write_matrix(const struct document *document, const Matrix *matrix)
{
    GString *out = document->out;
    gsize start = out->len;
    guint omitted = 0;

    g_string_append(out, "\n| call |");
    EACH (const char *, site, matrix->sites)
        g_string_append_printf(out, " %s |", markdown_table_cell(site));
    g_string_append(out, "\n|---|");
    for (guint column = 0; column < matrix->sites->len; column++)
        g_string_append(out, "---|");
    bool has_heading = keep_if_it_fits(document, start, start + MATRIX_ROOM);
    EACH (const char *, call, matrix->calls) {
        gsize row_start = out->len;
        g_string_append_printf(out, "\n| %s |", markdown_table_cell(call));
        for (guint column = 0; column < matrix->sites->len; column++) {
            const struct cell *cell = matrix_cell(matrix, index_call, column);
            const char *mark = cell->kinds || cell->outcomes & 1U << OUTCOME_ERROR ? "**" : "";
            g_string_append_printf(out, " %s%s%s |", mark, cell_text(cell), mark);
        }
        omitted += !keep_if_it_fits(document, row_start, has_heading ? start + MATRIX_ROOM : 0);
    }
    g_string_append_printf(out, "\n\n%s\n", markdown_prose(matrix_legend(matrix)));
    note_omission(document, omitted, "matrix row");
}

static void write_stacks(const struct document *document, const GPtrArray *stacks)
{
    EACH (const LabelledStack *, labelled, stacks) {
        g_string_append_printf(document->out, "- %s:\n", markdown_prose(labelled->label));
        for (guint index = 0; index < MIN(shown_depth(labelled->stack), SHOWN_FRAMES); index++) {
            const Frame *frame = g_ptr_array_index(labelled->stack, index);
            const char *link = frame_link(frame, document->options);
            const char *text = markdown_code(frame_text(frame));
            g_string_append_printf(document->out, "  1. %s\n",
                                   link ? text_printf("[%s](%s)", text, link) : text);
        }
    }
}

static const char *linked(const struct document *document, const char *text,
                          const SourceLine *place)
{
    const char *link = place_link(place, document->options);

    return link ? text_printf("[%s](%s)", text, link) : text;
}

void append_markdown_facts(GString *out, const GArray *facts)
{
    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        g_string_append_printf(out, "- %s: %s\n", fact->label, markdown_prose(fact->text));
    }
}

static const char *finding_entry(const Finding *finding)
{
    return text_printf("%s (%s)", markdown_prose(finding_heading(finding)),
                       markdown_code(finding->id));
}

static void write_findings(const struct document *document, const Defect *defect)
{
    EACH (const char *, id, defect->findings) {
        if (index_id == SHOWN_FINDINGS) {
            g_string_append_printf(document->out, "\nAnd %s; see `report.json`.\n",
                                   counted(defect->findings->len - SHOWN_FINDINGS, "more finding"));
            break;
        }
        const Finding *finding = g_hash_table_lookup(document->findings, id);
        g_string_append_printf(document->out, "\n%s\n", finding_entry(finding));
        if (!finding_is_shown_in_full(defect, finding))
            continue;
        g_autoptr(GArray) facts = finding_facts(finding);
        g_autoptr(GPtrArray) stacks = finding_stacks(finding);
        append_markdown_facts(document->out, facts);
        write_stacks(document, stacks);
    }
}

static void write_defect(const struct document *document, const void *item)
{
    const Defect *defect = item;
    g_autoptr(GArray) facts = defect_facts(defect);
    g_autoptr(GPtrArray) excerpt = excerpt_lines(defect);

    g_string_append_printf(document->out, "\n### %s (%s)\n\n", markdown_prose(defect->title),
                           markdown_code(defect->id));
    append_markdown_facts(document->out, facts);
    if (excerpt->len > 0) {
        g_string_append_printf(document->out, "- %s:\n",
                               linked(document, excerpt_caption(defect), &defect->place));
        append_markdown_block(document->out, "text", texts_joined(excerpt, "\n"));
    }
    if (defect->replay)
        append_markdown_block(document->out, "sh", defect->replay);
    write_findings(document, defect);
}

static void write_list_entry(const struct document *document, const Defect *defect, guint number)
{
    g_string_append_printf(
        document->out, "%u. **%s%s%s**, %s, %s: %s\n", number, change_names[defect->change],
        defect->change ? " " : "", kind_names[defect->kind], defect_owner_name(defect),
        linked(document, markdown_code(short_place(&defect->place)), &defect->place),
        markdown_prose(defect->title));
}

static void write_grouped_entry(const struct document *document, const void *defect)
{
    guint index = 0;

    g_ptr_array_find((GPtrArray *)document->failing, defect, &index);
    const char *heading = group_heading(document->failing, index);
    if (heading)
        g_string_append_printf(document->out, "%s%s\n\n", index ? "\n" : "", heading);
    write_list_entry(document, defect, index + 1);
}

static void write_folded_entry(const struct document *document, const void *defect)
{
    write_list_entry(document, defect, 1);
}

static void write_gone_finding(const struct document *document, const void *finding)
{
    g_string_append_printf(document->out, "- %s\n", finding_entry(finding));
}

static void write_scenario(const struct document *document, const void *item)
{
    const Scenario *scenario = item;

    g_string_append_printf(document->out, "\n%s: **%s**. %s\n", markdown_code(scenario->id),
                           outcome_names[scenario->outcome], markdown_prose(scenario->note));
    write_stacks(document, scenario->waiting);
    if (scenario->output)
        append_markdown_block(document->out, "text", scenario->output);
}

static void write_paragraph(const struct document *document, const void *text)
{
    g_string_append_printf(document->out, "\n%s\n", markdown_prose(text));
}

static void write_bullet(const struct document *document, const void *text)
{
    g_string_append_printf(document->out, "- %s\n", markdown_prose(text));
}

static void write_changed_line(const struct document *document, const void *item)
{
    const ChangedLine *line = item;

    g_string_append_printf(document->out, "- never ran: %s %s\n",
                           linked(document, markdown_code(changed_line_place(line)),
                                  &(SourceLine){.file = line->file, .line = line->line}),
                           line->text && *line->text ? markdown_code(line->text) : "");
}

static void write_problem(const struct document *document, const void *problem)
{
    g_string_append_printf(document->out, "\n**Problem:** %s\n", markdown_prose(problem));
}

static void write_limit(const struct document *document, const void *limit)
{
    g_string_append_printf(document->out, "\n**Limit:** %s\n", markdown_prose(limit));
}

static void write_warning(const struct document *document, const void *item)
{
    const Finding *warning = item;

    g_string_append_printf(
        document->out, "\n**Warning:** %s%s at %s (%s)\n", markdown_prose(warning_title(warning)),
        warning->class ? text_printf(": %s, made", counted(warning->count, "object")) : "",
        markdown_code(warning->location ? warning->location : "?"), markdown_code(warning->id));
}

static void write_live_objects(const struct document *document, const void *objects)
{
    g_string_append_printf(document->out, "- %s\n", markdown_prose(live_objects_text(objects)));
}

static void write_suppression(const struct document *document, const void *entry)
{
    g_string_append_printf(document->out, "- %s\n", markdown_prose(suppression_text(entry)));
}

typedef void item_writer(const struct document *document, const void *item);

/* Returns the items that there was no room for. */
static GPtrArray *write_items(const struct document *document, const GPtrArray *items,
                              item_writer *write, gsize limit)
{
    GPtrArray *omitted = g_ptr_array_new();

    EACH (void *, item, items) {
        gsize start = document->out->len;
        if (omitted->len == 0)
            write(document, item);
        if (omitted->len > 0 || !keep_if_it_fits(document, start, limit))
            g_ptr_array_add(omitted, item);
    }
    return omitted;
}

static void write_open(const struct document *document, const GPtrArray *items, item_writer *write,
                       const char *noun, gsize limit)
{
    g_autoptr(GPtrArray) omitted = write_items(document, items, write, limit);

    note_omission(document, omitted->len, noun);
}

static void write_folded(const struct document *document, const GPtrArray *items,
                         item_writer *write, const char *noun)
{
    if (items->len == 0 || document->out->len > document->limit) {
        note_omission(document, items->len, noun);
        return;
    }
    g_string_append_printf(document->out, "\n<details><summary>%s</summary>\n\n",
                           counted(items->len, noun));
    write_open(document, items, write, noun, document->limit);
    g_string_append(document->out, "\n</details>\n");
}

static GPtrArray *with_change(const GPtrArray *defects, enum change first, enum change last)
{
    GPtrArray *chosen = g_ptr_array_new();

    EACH (Defect *, defect, defects) {
        if (defect->change >= first && defect->change <= last)
            g_ptr_array_add(chosen, defect);
    }
    return chosen;
}

static void write_baseline(const struct document *document, const Report *report)
{
    g_autoptr(GPtrArray) unchanged =
        with_change(report->defects, CHANGE_UNCHANGED, CHANGE_UNCHANGED);
    g_autoptr(GPtrArray) uncovered =
        with_change(report->defects, CHANGE_UNCOVERED, CHANGE_UNCOVERED);
    g_autoptr(GPtrArray) fixed = with_change(report->gone_defects, CHANGE_FIXED, CHANGE_FIXED);
    g_autoptr(GPtrArray) uncompared =
        with_change(report->gone_defects, CHANGE_NOT_COMPARED, CHANGE_NOT_COMPARED);

    g_ptr_array_extend_and_steal(
        uncompared, with_change(report->defects, CHANGE_NOT_COMPARED, CHANGE_NOT_COMPARED));
    write_folded(document, fixed, write_folded_entry, "fixed defect");
    write_folded(document, uncovered, write_folded_entry, "uncovered defect");
    write_folded(document, uncompared, write_folded_entry, "uncompared defect");
    write_folded(document, unchanged, write_folded_entry, "unchanged defect");
    write_folded(document, report->gone, write_gone_finding, "absent finding");
}

void render_markdown(GString *out, const Report *report, const struct render_options *options)
{
    enum {
        NOTES_ROOM = 8000,
        BASELINE_ROOM = 6000
    };
    g_autoptr(GString) omissions = g_string_new(NULL);
    g_autoptr(Matrix) matrix = matrix_new(report);
    g_autoptr(GPtrArray) noted = g_ptr_array_new();
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);
    g_autoptr(GPtrArray) failing = with_change(report->defects, CHANGE_NONE, CHANGE_GROWN);
    g_autoptr(GPtrArray) opening = opening_lines(report);
    g_autoptr(GPtrArray) uncounted = uncounted_findings(report);
    g_autoptr(GPtrArray) not_run = lines_not_run(report);
    const char *hint = line_numbers_hint(report);
    const char *forking = forking_summary(report);
    struct document document = {
        out, out->len + GITHUB_LIMIT - CLOSING_ROOM, options, omissions, findings, failing};

    g_string_append_printf(out, "**commfault:** %s\n", markdown_prose(report_summary(report)));
    write_open(&document, opening, write_paragraph, "note", out->len + NOTES_ROOM);
    if (failing->len > 0)
        g_string_append_c(out, '\n');
    write_open(&document, failing, write_grouped_entry, "defect", out->len + LIST_ROOM);
    if (not_run->len > 0)
        g_string_append_c(out, '\n');
    write_open(&document, not_run, write_changed_line, "changed line", out->len + NOTES_ROOM);
    if (hint)
        g_string_append_printf(out, "\n%s\n", hint);
    if (forking)
        g_string_append_printf(out, "\n%s\n", markdown_prose(forking));
    EACH (Scenario *, scenario, report->scenarios) {
        if (scenario_needs_attention(scenario))
            g_ptr_array_add(noted, scenario);
    }
    gsize notes_limit = out->len + NOTES_ROOM;
    write_open(&document, report->problems, write_problem, "problem", notes_limit);
    write_open(&document, noted, write_scenario, "scenario note", notes_limit);
    write_open(&document, report->limits, write_limit, "limit", notes_limit);
    write_open(&document, report->warnings, write_warning, "warning", notes_limit);
    if (matrix)
        write_matrix(&document, matrix);
    write_open(&document, failing, write_defect, "full entry", document.limit - BASELINE_ROOM);
    write_baseline(&document, report);
    write_folded(&document, report->live, write_live_objects, "live creation site");
    write_folded(&document, uncounted, write_bullet, "uncounted finding");
    write_folded(&document, report->suppressions, write_suppression, "suppression");
    if (omissions->len)
        g_string_append_printf(
            out, "\nLeft out to fit GitHub's limit: %s. `report.json` has everything.\n",
            omissions->str);
}
