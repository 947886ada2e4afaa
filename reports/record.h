/* Reference-counted structs that are described by a table of their fields. The table makes,
 * copies and frees them, and reads and writes them as JSON. */
#pragma once

#include <jansson.h>

#include "reports/errors.h"
#include "reports/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum field_type {
    FIELD_TEXT,    /* const char *, or NULL */
    FIELD_NUMBER,  /* gint64 */
    FIELD_FLAG,    /* bool */
    FIELD_CHOICE,  /* an enum; `detail` lists its names, ending in NULL */
    FIELD_NUMBERS, /* GArray of gint64 */
    FIELD_TEXTS,   /* GPtrArray of const char * */
    FIELD_RECORDS, /* GPtrArray of records; `detail` is their shape */
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    bool is_required; /* otherwise it is left out while empty */
    const void *detail;
};

struct shape {
    size_t size;
    const struct field *fields; /* ends with a NULL name */
};

/* Lists start empty, never NULL. */
void *record_new(const struct shape *shape);
void *record_ref(const void *record);
void record_unref(void *record);

/* Its lists are new, but their items are shared. */
void *record_copy(const void *record);

GPtrArray *record_list_new(void);

/* Makes a record that the list owns. */
void *record_append_new(GPtrArray *list, const struct shape *shape);
void record_append_all(GPtrArray *list, const GPtrArray *records);

json_t *record_to_json(const void *record);

/* Unknown fields are ignored, so that later releases can add some. */
void *record_from_json(const struct shape *shape, const json_t *json, GError **error);

#define EACH(type, item, list)                                                                     \
    for (guint index_##item = 0, once_##item = 1; once_##item; once_##item = 0)                    \
        for (type item;                                                                            \
             index_##item < (list)->len && ((item = g_ptr_array_index(list, index_##item)), true); \
             index_##item++)
