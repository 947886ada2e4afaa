#include "reports/render/markdown_escape.h"

#include "reports/support/each.h"

enum {
    LONGEST_TEXT = 2000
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

const char *markdown_code(const char *text)
{
    const char *shown = printable(text);
    const char *fence = fence_for(shown, 1);
    const char *gap = strchr(shown, '`') ? " " : "";

    return text_printf("%s%s%s%s%s", fence, gap, shown, gap, fence);
}

/* Anything that could be markup, a mention or a link goes in a code span, where GitHub leaves it
 * alone. Escaping would not stop mentions. */
const char *markdown_prose(const char *text)
{
    bool is_plain = text &&
                    g_regex_match_simple("^[[:alnum:]][[:alnum:] ,.;:()'/+=_…!-]*$", text,
                                         G_REGEX_DOLLAR_ENDONLY, 0) &&
                    !g_regex_match_simple("[^[:alnum:]]_|://|www\\.|:\\w+:|^\\d+[.)] ", text, 0, 0);

    return is_plain ? printable(text) : markdown_code(text);
}

const char *markdown_table_cell(const char *text)
{
    g_autoptr(GString) cell = g_string_new(markdown_code(text));

    replace_text(cell, "\\|", "\\\\|", 0);
    replace_text(cell, "|", "\\|", 0);
    return text_of(cell->str);
}

void append_markdown_block(GString *out, const char *language, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *fence = fence_for(text, 3);

    g_string_append_printf(out, "\n%s%s\n", fence, language);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s\n", printable(*line));
    g_string_append_printf(out, "%s\n", fence);
}
