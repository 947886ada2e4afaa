/* Renders a report as one self-contained HTML page, from the template and the script in
 * reports/render/page/. All text reaches the page as JSON, and the script puts it into text nodes,
 * so none of it can become markup. */
#include <gio/gio.h>

#include "reports/render/describe.h"
#include "reports/render/matrix.h"
#include "reports/render/render.h"
#include "reports/render/summary.h"

/* The build generates this function from reports/render/page/resources.xml. */
GResource *page_get_resource(void);

static json_t *shown(const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);

    append_printable(printable, text);
    return json_string(printable->str);
}

static json_t *frames_view(const GPtrArray *stack, const struct render_options *options)
{
    json_t *frames = json_array();

    for (guint index = 0, depth = shown_depth(stack); index < depth; index++) {
        const Frame *frame = g_ptr_array_index(stack, index);
        json_array_append_new(frames, json_pack("{so ss*}", "text", shown(frame_text(frame)),
                                                "link", frame_link(frame, options)));
    }
    return frames;
}

static json_t *stacks_view(const GPtrArray *stacks, const struct render_options *options)
{
    json_t *view = json_array();

    EACH (const LabelledStack *, labelled, stacks)
        json_array_append_new(view, json_pack("{so so}", "label", shown(labelled->label), "frames",
                                              frames_view(labelled->stack, options)));
    return view;
}

static json_t *finding_view(const Finding *finding, const char *title,
                            const struct render_options *options)
{
    g_autoptr(GArray) facts = finding_facts(finding);
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);
    json_t *view = entity_to_json(finding);
    json_t *facts_view = json_array();

    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        json_array_append_new(facts_view, json_pack("[so]", fact->label, shown(fact->text)));
    }
    EACH (const CountChange *, change, finding->history)
        json_object_set_new(json_array_get(json_object_get(view, "history"), index_change), "stack",
                            frames_view(change->stack, options));
    json_object_del(view, "stack");
    json_object_del(view, "other_stacks");
    json_object_update_new(view, json_pack("{so so so ss}", "title", shown(title), "facts",
                                           facts_view, "stacks", stacks_view(stacks, options),
                                           "advice", kind_help[finding->kind].advice));
    return view;
}

static json_t *matrix_view(const Report *report)
{
    g_autoptr(Matrix) matrix = matrix_new(report);

    if (!matrix)
        return json_null();
    json_t *sites = json_array();
    json_t *rows = json_array();
    EACH (const char *, site, matrix->sites)
        json_array_append_new(sites, shown(site));
    EACH (const char *, call, matrix->calls) {
        json_t *cells = json_array();
        for (guint column = 0; column < matrix->sites->len; column++)
            json_array_append_new(cells, shown(cell_text(matrix_cell(matrix, index_call, column))));
        json_array_append_new(rows, json_pack("{so so}", "call", shown(call), "cells", cells));
    }
    return json_pack("{so so so}", "sites", sites, "rows", rows, "legend",
                     shown(matrix_legend(matrix)));
}

static json_t *scenario_view(const Scenario *scenario, const struct render_options *options)
{
    json_t *view = entity_to_json(scenario);

    json_object_update_new(view, json_pack("{so so so sb so}", "id", shown(scenario->id), "call",
                                           shown(scenario_row(scenario)), "site",
                                           shown(scenario_column(scenario)), "needsAttention",
                                           scenario_needs_attention(scenario), "waiting",
                                           stacks_view(scenario->waiting, options)));
    return view;
}

static json_t *page_data(const Report *report, const struct render_options *options)
{
    json_t *findings = json_array();
    json_t *live = json_array();
    json_t *scenarios = json_array();
    json_t *notes = json_array();

    EACH (const Finding *, finding, report->findings)
        json_array_append_new(findings, finding_view(finding, finding_title(finding), options));
    EACH (const Finding *, finding, report->gone)
        json_array_append_new(findings, finding_view(finding, finding_title(finding), options));
    EACH (const Finding *, objects, report->live)
        json_array_append_new(live, finding_view(objects, live_objects_text(objects), options));
    EACH (const Scenario *, scenario, report->scenarios)
        json_array_append_new(scenarios, scenario_view(scenario, options));
    EACH (const char *, problem, report->problems)
        json_array_append_new(notes, shown(problem));
    EACH (const Suppression *, entry, report->suppressions)
        json_array_append_new(notes, shown(text_printf("Suppression %s", suppression_text(entry))));
    return json_pack("{so so so so so so}", "verdict", shown(report_summary(report)), "matrix",
                     matrix_view(report), "findings", findings, "live", live, "scenarios",
                     scenarios, "notes", notes);
}

/* GLib ends each resource with a NUL and keeps it for as long as the program runs, so the data is a
 * valid string even after `bytes` is released. */
static const char *resource(const char *path)
{
    g_autoptr(GBytes) bytes = g_resource_lookup_data(page_get_resource(), path, 0, NULL);

    return g_bytes_get_data(bytes, NULL);
}

void render_html(GString *out, const Report *report, const struct render_options *options)
{
    g_autoptr(json_t) data = page_data(report, options);
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GString) page = g_string_new(resource("/page/page.html"));

    append_json(json, data, JSON_COMPACT);
    g_auto(GStrv) pieces = g_strsplit(json->str, "<", -1);
    g_autofree char *inert = g_strjoinv("\\u003c", pieces);
    g_string_replace(page, "/*STYLE*/", resource("/page/page.css"), 1);
    g_string_replace(page, "/*SCRIPT*/", resource("/page/page.js"), 1);
    g_string_replace(page, "/*DATA*/", inert, 1);
    g_string_append(out, page->str);
}
