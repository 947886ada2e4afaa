/* Renders a report as Markdown that fits GitHub's size limit for a pull request comment. */
#include "reports/render/describe.h"
#include "reports/render/matrix.h"
#include "reports/render/render.h"
#include "reports/render/summary.h"

enum {
    GITHUB_LIMIT = 65536,
    /* Bytes kept free for closing tags, the list of omissions, and the marker by which the GitHub
     * Action finds its comment. */
    CLOSING_ROOM = 1500,
    MATRIX_ROOM = 20000,
    LONGEST_TEXT = 2000,
    SHOWN_FRAMES = 10,
};

struct document {
    GString *out;
    gsize limit;
    const struct render_options *options;
    GString *omissions;
};

static const char *printable(const char *text)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    append_printable(shown, text);
    if (g_utf8_strlen(shown->str, -1) > LONGEST_TEXT) {
        g_string_truncate(shown,
                          (gsize)(g_utf8_offset_to_pointer(shown->str, LONGEST_TEXT) - shown->str));
        g_string_append(shown, "… (cut; see report.json)");
    }
    return text_of(shown->str);
}

/* Returns at least `least` backticks, and more than any run of them in the text, so that the text
 * cannot close its own code span or block. */
static const char *fence_for(const char *text, size_t least)
{
    size_t length = least;

    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        length = MAX(length, strspn(text, "`") + 1);
    g_autofree char *fence = g_strnfill(length, '`');
    return text_of(fence);
}

static const char *code(const char *text)
{
    const char *shown = printable(text);
    const char *fence = fence_for(shown, 1);
    const char *gap = strchr(shown, '`') ? " " : "";

    return text_printf("%s%s%s%s%s", fence, gap, shown, gap, fence);
}

/* Anything that could be markup, a mention or a link goes in a code span, where GitHub leaves it
 * alone. Escaping would not stop mentions. */
static const char *prose(const char *text)
{
    bool is_plain = text &&
                    g_regex_match_simple("^[[:alnum:]][[:alnum:] ,.;:()'/+=_…!-]*$", text,
                                         G_REGEX_DOLLAR_ENDONLY, 0) &&
                    !g_regex_match_simple("[^[:alnum:]]_|://|www\\.|:\\w+:|^\\d+[.)] ", text, 0, 0);

    return is_plain ? printable(text) : code(text);
}

static const char *table_cell(const char *text)
{
    g_autoptr(GString) cell = g_string_new(code(text));

    g_string_replace(cell, "\\|", "\\\\|", 0);
    g_string_replace(cell, "|", "\\|", 0);
    return text_of(cell->str);
}

static void write_block(GString *out, const char *language, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *fence = fence_for(text, 3);

    g_string_append_printf(out, "\n%s%s\n", fence, language);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s\n", printable(*line));
    g_string_append_printf(out, "%s\n", fence);
}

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
        g_string_append_printf(out, " %s |", table_cell(site));
    g_string_append(out, "\n|---|");
    for (guint column = 0; column < matrix->sites->len; column++)
        g_string_append(out, "---|");
    bool has_heading = keep_if_it_fits(document, start, start + MATRIX_ROOM);
    EACH (const char *, call, matrix->calls) {
        gsize row_start = out->len;
        g_string_append_printf(out, "\n| %s |", table_cell(call));
        for (guint column = 0; column < matrix->sites->len; column++) {
            const struct cell *cell = matrix_cell(matrix, index_call, column);
            const char *mark = cell->kinds || cell->outcomes & 1U << OUTCOME_ERROR ? "**" : "";
            g_string_append_printf(out, " %s%s%s |", mark, cell_text(cell), mark);
        }
        omitted += !keep_if_it_fits(document, row_start, has_heading ? start + MATRIX_ROOM : 0);
    }
    g_string_append_printf(out, "\n\n%s\n", prose(matrix_legend(matrix)));
    note_omission(document, omitted, "matrix row");
}

static void write_stacks(const struct document *document, const GPtrArray *stacks)
{
    EACH (const LabelledStack *, labelled, stacks) {
        g_string_append_printf(document->out, "- %s:\n", prose(labelled->label));
        for (guint index = 0; index < MIN(shown_depth(labelled->stack), SHOWN_FRAMES); index++) {
            const Frame *frame = g_ptr_array_index(labelled->stack, index);
            const char *link = frame_link(frame, document->options);
            const char *text = code(frame_text(frame));
            g_string_append_printf(document->out, "  1. %s\n",
                                   link ? text_printf("[%s](%s)", text, link) : text);
        }
    }
}

static const char *heading(const Finding *finding)
{
    return text_printf("%s%s%s (%s)", change_names[finding->change], finding->change ? " " : "",
                       prose(finding_title(finding)), code(finding->id));
}

static void write_finding(const struct document *document, const void *item)
{
    const Finding *finding = item;
    g_autoptr(GArray) facts = finding_facts(finding);
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);

    g_string_append_printf(document->out, "\n### %s\n\n", heading(finding));
    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        g_string_append_printf(document->out, "- %s: %s\n", fact->label, prose(fact->text));
    }
    write_stacks(document, stacks);
    if (finding->replay)
        write_block(document->out, "sh", finding->replay);
}

static void write_title(const struct document *document, const void *finding)
{
    g_string_append_printf(document->out, "- %s\n", heading(finding));
}

static void write_scenario(const struct document *document, const void *item)
{
    const Scenario *scenario = item;

    g_string_append_printf(document->out, "\n%s: **%s**. %s\n", code(scenario->id),
                           outcome_names[scenario->outcome], prose(scenario->note));
    write_stacks(document, scenario->waiting);
    if (scenario->output)
        write_block(document->out, "text", scenario->output);
}

static void write_problem(const struct document *document, const void *problem)
{
    g_string_append_printf(document->out, "\n**Problem:** %s\n", prose(problem));
}

static void write_live_objects(const struct document *document, const void *objects)
{
    g_string_append_printf(document->out, "- %s\n", prose(live_objects_text(objects)));
}

static void write_suppression(const struct document *document, const void *entry)
{
    g_string_append_printf(document->out, "- %s\n", prose(suppression_text(entry)));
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

static GPtrArray *with_change(const GPtrArray *findings, enum change first, enum change last)
{
    GPtrArray *chosen = g_ptr_array_new();

    EACH (Finding *, finding, findings) {
        if (finding->change >= first && finding->change <= last)
            g_ptr_array_add(chosen, finding);
    }
    return chosen;
}

static void write_findings(const struct document *document, const Report *report)
{
    enum {
        TITLES_ROOM = 9000
    };
    g_autoptr(GPtrArray) failing = with_change(report->findings, CHANGE_NONE, CHANGE_GROWN);
    g_autoptr(GPtrArray) unchanged =
        with_change(report->findings, CHANGE_UNCHANGED, CHANGE_UNCHANGED);
    g_autoptr(GPtrArray) fixed = with_change(report->gone, CHANGE_FIXED, CHANGE_FIXED);
    g_autoptr(GPtrArray) uncompared =
        with_change(report->gone, CHANGE_NOT_COMPARED, CHANGE_NOT_COMPARED);
    g_autoptr(GPtrArray) rest =
        write_items(document, failing, write_finding, document->limit - TITLES_ROOM);

    note_omission(document, rest->len, "full entry");
    write_folded(document, rest, write_title, "further finding");
    write_folded(document, fixed, write_title, "fixed finding");
    write_folded(document, uncompared, write_title, "uncompared finding");
    write_folded(document, unchanged, write_title, "unchanged finding");
}

void render_markdown(GString *out, const Report *report, const struct render_options *options)
{
    enum {
        NOTES_ROOM = 8000
    };
    g_autoptr(GString) omissions = g_string_new(NULL);
    g_autoptr(Matrix) matrix = matrix_new(report);
    g_autoptr(GPtrArray) noted = g_ptr_array_new();
    struct document document = {out, out->len + GITHUB_LIMIT - CLOSING_ROOM, options, omissions};

    g_string_append_printf(out, "**commfault:** %s\n", prose(report_summary(report)));
    if (matrix)
        write_matrix(&document, matrix);
    EACH (Scenario *, scenario, report->scenarios) {
        if (scenario_needs_attention(scenario))
            g_ptr_array_add(noted, scenario);
    }
    gsize notes_limit = out->len + NOTES_ROOM;
    write_open(&document, report->problems, write_problem, "problem", notes_limit);
    write_open(&document, noted, write_scenario, "scenario note", notes_limit);
    write_findings(&document, report);
    write_folded(&document, report->live, write_live_objects, "live creation site");
    write_folded(&document, report->suppressions, write_suppression, "suppression");
    if (omissions->len)
        g_string_append_printf(
            out, "\nLeft out to fit GitHub's limit: %s. `report.json` has everything.\n",
            omissions->str);
}
