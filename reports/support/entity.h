/* Entities are reference-counted structs that are described by a schema, a table of their fields.
 * The schema lets one set of functions make, copy and free all of them, and read and write them as
 * JSON. */
#pragma once

#include <jansson.h>

#include "reports/support/each.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum field_type {
    FIELD_TEXT,     /* const char *, or NULL */
    FIELD_NUMBER,   /* gint64 */
    FIELD_LINE,     /* gint64; 0 stands for none, and is null in JSON */
    FIELD_FLAG,     /* bool */
    FIELD_CHOICE,   /* an enum; `detail` lists its names, ending in NULL */
    FIELD_NUMBERS,  /* GArray of gint64 */
    FIELD_TEXTS,    /* GPtrArray of const char * */
    FIELD_OBJECT,   /* an entity, or NULL; `detail` is its schema */
    FIELD_ENTITIES, /* GPtrArray of entities; `detail` is their schema */
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    /* Always written to JSON, and must be there when reading. Other fields are left out if
     * empty. */
    bool is_required;
    const void *detail;
};

struct schema {
    size_t size;
    const struct field *fields; /* ends with a NULL name */
};

/* Returns a zeroed entity with one reference. Its lists are empty, never NULL. */
void *entity_new(const struct schema *schema);
void *entity_ref(const void *entity);
void entity_unref(void *entity);

/* The copy has lists of its own, but shares their items with the original. */
void *entity_copy(const void *entity);

GPtrArray *entity_list_new(void);

/* Appends a new entity to the list, which owns it, and returns it. */
void *entity_append_new(GPtrArray *list, const struct schema *schema);
void entity_append_all(GPtrArray *list, const GPtrArray *entities);

json_t *entity_to_json(const void *entity);

/* Unknown fields are ignored, so that later releases can add some. */
void *entity_from_json(const struct schema *schema, const json_t *json, GError **error);
