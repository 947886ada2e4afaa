#include "reports/render/terminal.h"

void write_styled(const struct page *page, const char *style, const char *text)
{
    if (style && page->uses_colour)
        g_string_append_printf(page->out, "\033[%sm", style);
    append_printable(page->out, text);
    if (style && page->uses_colour)
        g_string_append(page->out, "\033[0m");
}

void write_line(GString *out, int indent, const char *text)
{
    g_string_append_printf(out, "%*s", indent, "");
    append_printable(out, text);
    g_string_append_c(out, '\n');
}

void write_heading(const struct page *page, const char *text)
{
    g_string_append_c(page->out, '\n');
    write_styled(page, BOLD, text);
    g_string_append_c(page->out, '\n');
}

void write_cell(const struct page *page, const char *style, const char *text, glong width)
{
    write_styled(page, style, text);
    for (glong column = MIN(g_utf8_strlen(text, -1), width); width && column < width + 2; column++)
        g_string_append_c(page->out, ' ');
}

void write_wrapped(const struct page *page, const char *style, const char *text)
{
    while (*text) {
        const char *end = text + strlen(text);
        if (g_utf8_strlen(text, -1) > TERMINAL_COLUMNS) {
            end = g_utf8_offset_to_pointer(text, TERMINAL_COLUMNS);
            end = g_strrstr_len(text, end - text + 1, " ") ?: end;
        }
        write_styled(page, style, text_printf("%.*s", (int)(end - text), text));
        g_string_append_c(page->out, '\n');
        text = end + strspn(end, " ");
    }
}

const char *cut_to(const char *text, glong width)
{
    if (g_utf8_strlen(text, -1) <= width)
        return text;
    return text_printf("%.*s…", (int)(g_utf8_offset_to_pointer(text, MAX(width, 1) - 1) - text),
                       text);
}
