/* Text is interned and never freed, so it needs no owner. */
#pragma once

#include <glib.h>

/* The one lasting copy of these bytes, so that equal texts are equal pointers. Takes NULL. */
const char *intern(const char *bytes);

/* Interns text for a record, replacing invalid UTF-8. Takes NULL. */
const char *text_of(const char *bytes);
G_GNUC_PRINTF(1, 2) const char *text_printf(const char *format, ...);

const char *texts_joined(const GPtrArray *texts, const char *separator);

/* The part after the last slash; "?" for NULL. */
const char *base_name(const char *path);

/* "0-3,8", or with another separator. The ranks are sorted. */
const char *rank_ranges(const GArray *ranks, const char *separator);
const char *ranks_text(const GArray *ranks);

/* "1 finding", "2 findings". */
const char *counted(gint64 count, const char *noun);

/* Appends text with control characters and direction overrides spelt out, as in \x1b. */
void append_printable(GString *out, const char *text);

/* The first 16 digits of a SHA-256. */
const char *short_hash(const char *text);
