/* Renders a report as one self-contained HTML page, from the files in reports/render/page/. All
 * text reaches the page as JSON, and the script puts it into text nodes, so none of it can become
 * markup. */
#include <gio/gio.h>

#include "reports/render/page/page_data.h"

#define PAGE_FOLDER "/page/"

/* The build generates this function from reports/render/page/resources.xml. */
GResource *page_get_resource(void);

/* GLib ends each resource with a NUL and keeps it for as long as the program runs, so the data is a
 * valid string even after `bytes` is released. */
static const char *page_file(const char *name)
{
    g_autofree char *path = g_strconcat(PAGE_FOLDER, name, NULL);
    g_autoptr(GBytes) bytes = g_resource_lookup_data(page_get_resource(), path, 0, NULL);

    return g_bytes_get_data(bytes, NULL);
}

/* An import map that gives each module of the script as a data: address. That lets the modules
 * import each other by name inside one file, with no bundler. */
static json_t *import_map(void)
{
    g_auto(GStrv) names = g_resource_enumerate_children(page_get_resource(), PAGE_FOLDER, 0, NULL);
    json_t *imports = json_object();

    for (char **name = names; *name; name++) {
        if (!g_str_has_suffix(*name, ".js"))
            continue;
        const char *source = page_file(*name);
        g_autofree char *encoded = g_base64_encode((const guchar *)source, strlen(source));
        json_object_set_new(imports, *name,
                            json_sprintf("data:text/javascript;base64,%s", encoded));
    }
    return json_pack("{so}", "imports", imports);
}

/* Without any "<", the JSON cannot end the script element that it stands in. */
static void insert_json(GString *page, const char *placeholder, const json_t *json, size_t flags)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_json(text, json, JSON_COMPACT | flags);
    g_auto(GStrv) pieces = g_strsplit(text->str, "<", -1);
    g_autofree char *inert = g_strjoinv("\\u003c", pieces);
    replace_text(page, placeholder, inert, 1);
}

void render_html(GString *out, const Report *report, const struct render_options *options)
{
    g_autoptr(json_t) imports = import_map();
    g_autoptr(json_t) data = page_data(report, options);
    g_autoptr(GString) page = g_string_new(page_file("page.html"));

    replace_text(page, "/*STYLE*/", page_file("page.css"), 1);
    insert_json(page, "/*MODULES*/", imports, JSON_SORT_KEYS);
    /* The data comes last, because its text may look like a placeholder. */
    insert_json(page, "/*DATA*/", data, 0);
    g_string_append(out, page->str);
}
