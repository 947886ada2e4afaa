#include "reports/support/entity.h"

struct entity_head {
    const struct schema *schema;
    gsize references;
};

#define VALUE(type, entity, field) G_STRUCT_MEMBER(type, entity, (field)->offset)

static struct entity_head *head_of(const void *entity)
{
    return (struct entity_head *)entity - 1;
}

GPtrArray *entity_list_new(void)
{
    return g_ptr_array_new_with_free_func(entity_unref);
}

static void make_lists(void *entity)
{
    for (const struct field *field = head_of(entity)->schema->fields; field->name; field++) {
        if (field->type == FIELD_NUMBERS)
            VALUE(GArray *, entity, field) = g_array_new(false, true, sizeof(gint64));
        else if (field->type == FIELD_TEXTS)
            VALUE(GPtrArray *, entity, field) = g_ptr_array_new();
        else if (field->type == FIELD_ENTITIES)
            VALUE(GPtrArray *, entity, field) = entity_list_new();
    }
}

static void *allocate(const struct schema *schema)
{
    struct entity_head *head = g_malloc0(sizeof *head + schema->size);

    *head = (struct entity_head){schema, 1};
    return head + 1;
}

void *entity_new(const struct schema *schema)
{
    void *entity = allocate(schema);

    make_lists(entity);
    return entity;
}

void *entity_ref(const void *entity)
{
    head_of(entity)->references++;
    return (void *)entity;
}

void entity_unref(void *entity)
{
    if (!entity || --head_of(entity)->references > 0)
        return;
    for (const struct field *field = head_of(entity)->schema->fields; field->name; field++) {
        if (field->type == FIELD_NUMBERS)
            g_array_unref(VALUE(GArray *, entity, field));
        else if (field->type == FIELD_TEXTS || field->type == FIELD_ENTITIES)
            g_ptr_array_unref(VALUE(GPtrArray *, entity, field));
        else if (field->type == FIELD_OBJECT)
            entity_unref(VALUE(void *, entity, field));
    }
    g_free(head_of(entity));
}

void *entity_append_new(GPtrArray *list, const struct schema *schema)
{
    void *entity = entity_new(schema);

    g_ptr_array_add(list, entity);
    return entity;
}

void entity_append_all(GPtrArray *list, const GPtrArray *entities)
{
    EACH (const void *, entity, entities)
        g_ptr_array_add(list, entity_ref(entity));
}

void *entity_copy(const void *entity)
{
    const struct schema *schema = head_of(entity)->schema;
    void *copy = memcpy(allocate(schema), entity, schema->size);

    make_lists(copy);
    for (const struct field *field = schema->fields; field->name; field++) {
        if (field->type == FIELD_NUMBERS) {
            const GArray *numbers = VALUE(GArray *, entity, field);
            g_array_append_vals(VALUE(GArray *, copy, field), numbers->data, numbers->len);
        } else if (field->type == FIELD_TEXTS) {
            g_ptr_array_extend(VALUE(GPtrArray *, copy, field), VALUE(GPtrArray *, entity, field),
                               NULL, NULL);
        } else if (field->type == FIELD_ENTITIES) {
            entity_append_all(VALUE(GPtrArray *, copy, field), VALUE(GPtrArray *, entity, field));
        } else if (field->type == FIELD_OBJECT && VALUE(void *, entity, field)) {
            entity_ref(VALUE(void *, entity, field));
        }
    }
    return copy;
}

static json_t *list_to_json(const void *entity, const struct field *field)
{
    json_t *array = json_array();

    if (field->type == FIELD_NUMBERS) {
        const GArray *numbers = VALUE(GArray *, entity, field);
        for (guint index = 0; index < numbers->len; index++)
            json_array_append_new(array, json_integer(g_array_index(numbers, gint64, index)));
        return array;
    }
    EACH (const void *, item, VALUE(GPtrArray *, entity, field))
        json_array_append_new(array, field->type == FIELD_TEXTS ? json_string(item)
                                                                : entity_to_json(item));
    return array;
}

static json_t *field_to_json(const void *entity, const struct field *field)
{
    const char *const *names = field->detail;

    switch (field->type) {
    case FIELD_TEXT:
        return json_pack("s?", VALUE(const char *, entity, field));
    case FIELD_NUMBER:
        return json_integer(VALUE(gint64, entity, field));
    case FIELD_LINE:
        return VALUE(gint64, entity, field) ? json_integer(VALUE(gint64, entity, field))
                                            : json_null();
    case FIELD_FLAG:
        return json_boolean(VALUE(bool, entity, field));
    case FIELD_CHOICE:
        return *names[VALUE(int, entity, field)] ? json_string(names[VALUE(int, entity, field)])
                                                 : json_null();
    case FIELD_OBJECT:
        return VALUE(void *, entity, field) ? entity_to_json(VALUE(void *, entity, field))
                                            : json_null();
    default:
        return list_to_json(entity, field);
    }
}

static bool is_empty(const json_t *value)
{
    return json_is_null(value) || json_is_false(value) ||
           (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_integer(value) && json_integer_value(value) == 0);
}

json_t *entity_to_json(const void *entity)
{
    json_t *object = json_object();

    for (const struct field *field = head_of(entity)->schema->fields; field->name; field++) {
        g_autoptr(json_t) value = field_to_json(entity, field);
        if (field->is_required || !is_empty(value))
            json_object_set(object, field->name, value);
    }
    return object;
}

static bool read_list(void *entity, const struct field *field, const json_t *array, GError **error)
{
    size_t index;
    const json_t *value;

    json_array_foreach (array, index, value) {
        if (field->type == FIELD_NUMBERS && json_is_integer(value)) {
            gint64 number = json_integer_value(value);
            g_array_append_val(VALUE(GArray *, entity, field), number);
            continue;
        }
        const void *item = NULL;
        if (field->type == FIELD_TEXTS)
            item = text_of(json_string_value(value));
        else if (field->type == FIELD_ENTITIES)
            item = entity_from_json(field->detail, value, error);
        if (!item)
            return false;
        g_ptr_array_add(VALUE(GPtrArray *, entity, field), (void *)item);
    }
    return json_is_array(array);
}

static bool read_choice(void *entity, const struct field *field, const char *name)
{
    const char *const *names = field->detail;

    for (int choice = 0; name && names[choice]; choice++) {
        if (g_str_equal(names[choice], name)) {
            VALUE(int, entity, field) = choice;
            return true;
        }
    }
    return false;
}

static bool read_field(void *entity, const struct field *field, const json_t *value, GError **error)
{
    /* Far above any real count, and low enough that sums of them cannot overflow. */
    const gint64 largest = (gint64)1 << 40;

    switch (field->type) {
    case FIELD_TEXT:
        VALUE(const char *, entity, field) = text_of(json_string_value(value));
        return json_is_string(value) || json_is_null(value);
    case FIELD_LINE:
    case FIELD_NUMBER:
        VALUE(gint64, entity, field) = json_integer_value(value);
        if (field->type == FIELD_LINE && json_is_null(value))
            return true;
        return json_is_integer(value) && json_integer_value(value) > -largest &&
               json_integer_value(value) < largest;
    case FIELD_FLAG:
        VALUE(bool, entity, field) = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_CHOICE:
        return read_choice(entity, field, json_is_null(value) ? "" : json_string_value(value));
    case FIELD_OBJECT:
        return (VALUE(void *, entity, field) = entity_from_json(field->detail, value, error));
    default:
        return read_list(entity, field, value, error);
    }
}

void *entity_from_json(const struct schema *schema, const json_t *json, GError **error)
{
    if (!json_is_object(json)) {
        refuse_input(error, "an object was expected");
        return NULL;
    }
    void *entity = entity_new(schema);
    for (const struct field *field = schema->fields; field->name; field++) {
        const json_t *value = json_object_get(json, field->name);
        if (value ? read_field(entity, field, value, error) : !field->is_required)
            continue;
        if (*error)
            g_prefix_error(error, "in '%s': ", field->name);
        else
            refuse_input(error, "'%s' %s", field->name, value ? "has a bad value" : "is missing");
        entity_unref(entity);
        return NULL;
    }
    return entity;
}
