/* Renders a report as JSON, the format of report.json. */
#include "reports/render/render.h"

static int append_bytes(const char *bytes, size_t size, void *out)
{
    g_string_append_len(out, bytes, (gssize)size);
    return 0;
}

void append_json(GString *out, const json_t *json, size_t flags)
{
    json_dump_callback(json, append_bytes, out, flags);
    g_string_append_c(out, '\n');
}

void render_json(GString *out, const Report *report, const struct render_options *options)
{
    g_autoptr(json_t) json = report_to_json(report);

    (void)options;
    /* Unlike a journal, report.json has these lists even when they are empty. */
    if (report->defects->len == 0)
        json_object_set_new(json, "defects", json_array());
    for (guint index = 0; index < report->defects->len; index++)
        json_object_update_missing_new(json_array_get(json_object_get(json, "defects"), index),
                                       json_pack("{sn sn}", "variable", "released_by"));
    if (report->warnings->len == 0)
        json_object_set_new(json, "warnings", json_array());
    if (report->has_diff && report->changed_lines->len == 0)
        json_object_set_new(json, "changed_lines", json_array());
    append_json(out, json, JSON_INDENT(1));
}
