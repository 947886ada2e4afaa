#include "reports/support/text.h"

#include "reports/support/each.h"

const char *intern(const char *bytes)
{
    static GStringChunk *texts;

    if (!texts)
        texts = g_string_chunk_new(1 << 16);
    return bytes ? g_string_chunk_insert_const(texts, bytes) : NULL;
}

const char *text_of(const char *bytes)
{
    g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;

    return intern(valid);
}

const char *text_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return text_of(text);
}

const char *texts_joined(const GPtrArray *texts, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const char *, one, texts)
        g_string_append_printf(text, "%s%s", index_one ? separator : "", one);
    return intern(text->str);
}

const char *base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;

    return slash ? slash + 1 : path ? path : "?";
}

const char *rank_ranges(const GArray *ranks, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const gint64 *rank = (const gint64 *)ranks->data;

    for (guint first = 0, last = 0; first < ranks->len; first = ++last) {
        while (last + 1 < ranks->len && (guint64)rank[last + 1] - (guint64)rank[last] == 1)
            last++;
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, first ? separator : "", rank[first]);
        if (last > first)
            g_string_append_printf(text, "-%" G_GINT64_FORMAT, rank[last]);
    }
    return text_of(text->str);
}

const char *ranks_text(const GArray *ranks)
{
    return text_printf("rank%s %s", ranks->len == 1 ? "" : "s", rank_ranges(ranks, ","));
}

const char *counted(gint64 count, const char *noun)
{
    bool ends_in_y = g_str_has_suffix(noun, "y");

    if (count == 1)
        return text_printf("1 %s", noun);
    return text_printf("%" G_GINT64_FORMAT " %.*s%s", count, (int)strlen(noun) - ends_in_y, noun,
                       ends_in_y ? "ies" : "s");
}

void append_printable(GString *out, const char *text)
{
    for (; text && *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (g_unichar_isprint(character) && character != 0x2028 && character != 0x2029)
            g_string_append_unichar(out, character);
        else
            g_string_append_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
    }
}

const char *short_hash(const char *text)
{
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    return text_printf("%.16s", digits);
}

void texts_add_once(GPtrArray *texts, const char *text)
{
    if (text && !g_ptr_array_find(texts, text, NULL))
        g_ptr_array_add(texts, (char *)text);
}

void texts_add_all(GPtrArray *texts, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(texts, (char *)intern(*words));
}

const char *texts_listed(const GPtrArray *texts)
{
    enum {
        SHOWN = 6
    };
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint index = 0; index < MIN(texts->len, SHOWN); index++)
        g_string_append_printf(text, "%s%s", index ? ", " : "",
                               (const char *)g_ptr_array_index(texts, index));
    if (texts->len > SHOWN)
        g_string_append_printf(text, " and %u more", texts->len - SHOWN);
    return texts->len ? text_of(text->str) : NULL;
}

void replace_text(GString *text, const char *old, const char *new, int most)
{
    g_auto(GStrv) parts = g_strsplit(text->str, old, most ? most + 1 : -1);
    g_autofree char *joined = g_strjoinv(new, parts);

    g_string_assign(text, joined);
}
