/* Reference-counted structs that are described by a table of their fields. The table makes,
 * copies and frees them, and reads and writes them as JSON. */
#pragma once

#include <jansson.h>

#include "reports/support/each.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum field_type {
    FIELD_TEXT,     /* const char *, or NULL */
    FIELD_NUMBER,   /* gint64 */
    FIELD_FLAG,     /* bool */
    FIELD_CHOICE,   /* an enum; `detail` lists its names, ending in NULL */
    FIELD_NUMBERS,  /* GArray of gint64 */
    FIELD_TEXTS,    /* GPtrArray of const char * */
    FIELD_ENTITIES, /* GPtrArray of records; `detail` is their shape */
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    bool is_required; /* otherwise it is left out while empty */
    const void *detail;
};

struct schema {
    size_t size;
    const struct field *fields; /* ends with a NULL name */
};

/* Lists start empty, never NULL. */
void *entity_new(const struct schema *schema);
void *entity_ref(const void *entity);
void entity_unref(void *entity);

/* Its lists are new, but their items are shared. */
void *entity_copy(const void *entity);

GPtrArray *entity_list_new(void);

/* Makes a record that the list owns. */
void *entity_append_new(GPtrArray *list, const struct schema *schema);
void entity_append_all(GPtrArray *list, const GPtrArray *entities);

json_t *entity_to_json(const void *entity);

/* Unknown fields are ignored, so that later releases can add some. */
void *entity_from_json(const struct schema *schema, const json_t *json, GError **error);
