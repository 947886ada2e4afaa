#include "reports/text.h"

#include "reports/record.h"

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
