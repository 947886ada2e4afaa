/* Renders what the terminal shows at the end of a campaign: the list of defects, the verdict and
 * the next command to type. */
#include "reports/render/overview.h"

#include "reports/model/titles.h"
#include "reports/render/describe_defect.h"
#include "reports/render/render.h"
#include "reports/render/summary.h"

enum column {
    NUMBER,
    CHANGE,
    KIND,
    OWNER,
    PLACE,
    COLUMN_COUNT,
};

struct list {
    const Report *report;
    GPtrArray *defects;
    glong widths[COLUMN_COUNT]; /* 0 for a column that is left out */
};

static const char *cell_of(const struct list *list, guint index, enum column column)
{
    const Defect *defect = list->defects->pdata[index];
    const char *cells[COLUMN_COUNT] = {
        index < list->report->defects->len ? text_printf("%u.", index + 1) : "",
        change_names[defect->change], kind_names[defect->kind], defect_owner_name(defect),
        short_place(&defect->place)};

    return cells[column];
}

static void measure(struct list *list, bool must_fit)
{
    enum {
        ALIGNED_PLACES = 20 /* a longer one pushes its title along */
    };
    bool owners_differ = false;

    EACH (const Defect *, defect, list->defects) {
        owners_differ |= defect_owner_name(defect) != cell_of(list, 0, OWNER);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            list->widths[column] =
                MAX(list->widths[column], g_utf8_strlen(cell_of(list, index_defect, column), -1));
    }
    if (!must_fit)
        return;
    list->widths[OWNER] = owners_differ ? list->widths[OWNER] : 0;
    list->widths[PLACE] = MIN(list->widths[PLACE], ALIGNED_PLACES);
}

static void write_entry(const struct page *page, const struct list *list, guint index,
                        bool must_fit)
{
    enum {
        LONGEST_PLACE = 44
    };
    const Defect *defect = list->defects->pdata[index];
    glong room = TERMINAL_COLUMNS;

    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *cell = cell_of(list, index, column);
        if (!list->widths[column])
            continue;
        cell = must_fit ? cut_to(cell, LONGEST_PLACE) : cell;
        write_cell(page, PLAIN, cell, list->widths[column]);
        room -= MAX(list->widths[column], g_utf8_strlen(cell, -1)) + 2;
    }
    write_styled(page, defect_fails(defect) ? BOLD : PLAIN,
                 must_fit ? cut_to(defect->title, room) : defect->title);
    g_string_append_c(page->out, '\n');
}

void write_defect_list(const struct page *page, const Report *report, bool must_fit)
{
    g_autoptr(GPtrArray) defects = entity_list_new();
    struct list list = {report, defects};
    const char *hint = line_numbers_hint(report);

    entity_append_all(defects, report->defects);
    entity_append_all(defects, report->gone_defects);
    measure(&list, must_fit);
    for (guint index = 0; index < defects->len; index++) {
        const char *heading = group_heading(defects, index);
        if (heading)
            write_heading(page, heading);
        else if (index == 0)
            g_string_append_c(page->out, '\n');
        write_entry(page, &list, index, must_fit);
    }
    if (hint)
        write_line(page->out, 0, hint);
}

void write_lines_not_run(const struct page *page, const Report *report)
{
    g_autoptr(GPtrArray) lines = lines_not_run(report);

    if (lines->len)
        write_heading(page, "Changed lines that never ran");
    EACH (const ChangedLine *, line, lines)
        write_line(page->out, 4,
                   cut_to(text_printf("%s  %s", changed_line_place(line), line->text ?: ""),
                          TERMINAL_COLUMNS - 4));
}

static void write_notes(const struct page *page, const Report *report)
{
    enum {
        MOST_NOTES = 5
    };
    guint count = 0;
    const Scenario *previous = NULL;

    EACH (const char *, limit, report->limits)
        write_wrapped(page, PLAIN, text_printf("Limit: %s", limit));
    EACH (const Finding *, warning, report->warnings)
        write_wrapped(
            page, PLAIN,
            text_printf("Warning: %s (%s)", warning_title(warning), warning->location ?: "?"));
    EACH (const Scenario *, scenario, report->scenarios) {
        if (!scenario_needs_attention(scenario) ||
            (previous && previous->call == scenario->call && previous->note == scenario->note &&
             scenario->outcome == OUTCOME_NOT_REACHED))
            continue;
        previous = scenario;
        if (count++ < MOST_NOTES)
            write_wrapped(page, PLAIN,
                          text_printf("%s: %s: %s", scenario->id, outcome_names[scenario->outcome],
                                      scenario->note));
    }
    if (count > MOST_NOTES)
        write_line(page->out, 0,
                   text_printf("And notes on %s.", counted(count - MOST_NOTES, "more scenario")));
}

void render_overview(GString *out, const Report *report, const struct render_options *options)
{
    struct page page = {out, options->uses_colour};
    g_autoptr(GPtrArray) opening = opening_lines(report);
    bool has_failing = report->defects->len > 0 && defect_fails(report->defects->pdata[0]);

    write_notes(&page, report);
    write_defect_list(&page, report, true);
    write_lines_not_run(&page, report);
    g_string_append_c(out, '\n');
    g_ptr_array_extend(opening, report->problems, NULL, NULL);
    EACH (const char *, line, opening) {
        if (line == renewal_advice(report))
            write_line(out, 0, line); /* it ends with a command, which has to stay on one line */
        else
            write_wrapped(&page, PLAIN, line);
    }
    write_wrapped(&page, report_exit_status(report) == EXIT_CLEAN ? GREEN : RED,
                  report_summary(report));
    write_line(out, 0,
               text_printf("Next: commfault report %s%s", options->folders,
                           has_failing ? " --defect 1" : ""));
}
