/* Text is interned and never freed, so it needs no owner. */
#pragma once

#include <glib.h>

/* The one lasting copy of these bytes, so that equal texts are equal pointers. Takes NULL. */
const char *intern(const char *bytes);

/* Interns text for a record, replacing invalid UTF-8. Takes NULL. */
const char *text_of(const char *bytes);
G_GNUC_PRINTF(1, 2) const char *text_printf(const char *format, ...);

const char *texts_joined(const GPtrArray *texts, const char *separator);
