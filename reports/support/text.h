/* String helpers. The strings that they make are interned and never freed, so callers need not
 * track who owns them. */
#pragma once

#include <glib.h>

/* Returns the single permanent copy of the string, so that equal strings have equal pointers.
 * Returns NULL for NULL. */
const char *intern(const char *bytes);

/* Like intern, but first replaces invalid UTF-8, which an entity's JSON could not hold. */
const char *text_of(const char *bytes);
G_GNUC_PRINTF(1, 2) const char *text_printf(const char *format, ...);

const char *texts_joined(const GPtrArray *texts, const char *separator);

/* Joins the first few texts, and counts the rest. Returns NULL for an empty list. */
const char *texts_listed(const GPtrArray *texts);

/* Returns the part after the last slash, or "?" for NULL. */
const char *base_name(const char *path);

/* Formats sorted ranks as ranges joined by the separator, as in "0-3,8". */
const char *rank_ranges(const GArray *ranks, const char *separator);
const char *ranks_text(const GArray *ranks);

/* Returns the count with the noun in singular or plural: "1 finding", "2 findings". */
const char *counted(gint64 count, const char *noun);

/* Appends text with control characters and direction overrides spelt out, as in \x1b. */
void append_printable(GString *out, const char *text);

/* Replaces the first `most` occurrences, or all for 0. GLib has this only from 2.68. */
void replace_text(GString *text, const char *old, const char *new, int most);

/* Returns the first 16 hexadecimal digits of the text's SHA-256. */
const char *short_hash(const char *text);

/* Appends an interned text to the list, unless it is NULL or is there already. */
void texts_add_once(GPtrArray *texts, const char *text);

/* Appends each of the words, which end with NULL, to the list. */
void texts_add_all(GPtrArray *texts, const char *const *words);
