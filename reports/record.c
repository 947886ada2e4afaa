#include "reports/record.h"

struct record_head {
    const struct shape *shape;
    gsize references;
};

#define VALUE(type, record, field) G_STRUCT_MEMBER(type, record, (field)->offset)

static struct record_head *head_of(const void *record)
{
    return (struct record_head *)record - 1;
}

GPtrArray *record_list_new(void)
{
    return g_ptr_array_new_with_free_func(record_unref);
}

static void make_lists(void *record)
{
    for (const struct field *field = head_of(record)->shape->fields; field->name; field++) {
        if (field->type == FIELD_NUMBERS)
            VALUE(GArray *, record, field) = g_array_new(false, true, sizeof(gint64));
        else if (field->type == FIELD_TEXTS)
            VALUE(GPtrArray *, record, field) = g_ptr_array_new();
        else if (field->type == FIELD_RECORDS)
            VALUE(GPtrArray *, record, field) = record_list_new();
    }
}

static void *allocate(const struct shape *shape)
{
    struct record_head *head = g_malloc0(sizeof *head + shape->size);

    *head = (struct record_head){shape, 1};
    return head + 1;
}

void *record_new(const struct shape *shape)
{
    void *record = allocate(shape);

    make_lists(record);
    return record;
}

void *record_ref(const void *record)
{
    head_of(record)->references++;
    return (void *)record;
}

void record_unref(void *record)
{
    if (!record || --head_of(record)->references > 0)
        return;
    for (const struct field *field = head_of(record)->shape->fields; field->name; field++) {
        if (field->type == FIELD_NUMBERS)
            g_array_unref(VALUE(GArray *, record, field));
        else if (field->type == FIELD_TEXTS || field->type == FIELD_RECORDS)
            g_ptr_array_unref(VALUE(GPtrArray *, record, field));
    }
    g_free(head_of(record));
}

void *record_append_new(GPtrArray *list, const struct shape *shape)
{
    void *record = record_new(shape);

    g_ptr_array_add(list, record);
    return record;
}

void record_append_all(GPtrArray *list, const GPtrArray *records)
{
    EACH (const void *, record, records)
        g_ptr_array_add(list, record_ref(record));
}

void *record_copy(const void *record)
{
    const struct shape *shape = head_of(record)->shape;
    void *copy = memcpy(allocate(shape), record, shape->size);

    make_lists(copy);
    for (const struct field *field = shape->fields; field->name; field++) {
        if (field->type == FIELD_NUMBERS) {
            const GArray *numbers = VALUE(GArray *, record, field);
            g_array_append_vals(VALUE(GArray *, copy, field), numbers->data, numbers->len);
        } else if (field->type == FIELD_TEXTS) {
            g_ptr_array_extend(VALUE(GPtrArray *, copy, field), VALUE(GPtrArray *, record, field),
                               NULL, NULL);
        } else if (field->type == FIELD_RECORDS) {
            record_append_all(VALUE(GPtrArray *, copy, field), VALUE(GPtrArray *, record, field));
        }
    }
    return copy;
}

static json_t *list_to_json(const void *record, const struct field *field)
{
    json_t *array = json_array();

    if (field->type == FIELD_NUMBERS) {
        const GArray *numbers = VALUE(GArray *, record, field);
        for (guint index = 0; index < numbers->len; index++)
            json_array_append_new(array, json_integer(g_array_index(numbers, gint64, index)));
        return array;
    }
    EACH (const void *, item, VALUE(GPtrArray *, record, field))
        json_array_append_new(array, field->type == FIELD_TEXTS ? json_string(item)
                                                                : record_to_json(item));
    return array;
}

static json_t *field_to_json(const void *record, const struct field *field)
{
    const char *const *names = field->detail;

    switch (field->type) {
    case FIELD_TEXT:
        return json_pack("s?", VALUE(const char *, record, field));
    case FIELD_NUMBER:
        return json_integer(VALUE(gint64, record, field));
    case FIELD_FLAG:
        return json_boolean(VALUE(bool, record, field));
    case FIELD_CHOICE:
        return *names[VALUE(int, record, field)] ? json_string(names[VALUE(int, record, field)])
                                                 : json_null();
    default:
        return list_to_json(record, field);
    }
}

static bool is_empty(const json_t *value)
{
    return json_is_null(value) || json_is_false(value) ||
           (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_integer(value) && json_integer_value(value) == 0);
}

json_t *record_to_json(const void *record)
{
    json_t *object = json_object();

    for (const struct field *field = head_of(record)->shape->fields; field->name; field++) {
        g_autoptr(json_t) value = field_to_json(record, field);
        if (field->is_required || !is_empty(value))
            json_object_set(object, field->name, value);
    }
    return object;
}

static bool read_list(void *record, const struct field *field, const json_t *array, GError **error)
{
    size_t index;
    const json_t *value;

    json_array_foreach (array, index, value) {
        if (field->type == FIELD_NUMBERS && json_is_integer(value)) {
            gint64 number = json_integer_value(value);
            g_array_append_val(VALUE(GArray *, record, field), number);
            continue;
        }
        const void *item = NULL;
        if (field->type == FIELD_TEXTS)
            item = text_of(json_string_value(value));
        else if (field->type == FIELD_RECORDS)
            item = record_from_json(field->detail, value, error);
        if (!item)
            return false;
        g_ptr_array_add(VALUE(GPtrArray *, record, field), (void *)item);
    }
    return json_is_array(array);
}

static bool read_choice(void *record, const struct field *field, const char *name)
{
    const char *const *names = field->detail;

    for (int choice = 0; name && names[choice]; choice++) {
        if (g_str_equal(names[choice], name)) {
            VALUE(int, record, field) = choice;
            return true;
        }
    }
    return false;
}

static bool read_field(void *record, const struct field *field, const json_t *value, GError **error)
{
    /* Far above any real count, and low enough that sums of them cannot overflow. */
    const gint64 largest = (gint64)1 << 40;

    switch (field->type) {
    case FIELD_TEXT:
        VALUE(const char *, record, field) = text_of(json_string_value(value));
        return json_is_string(value) || json_is_null(value);
    case FIELD_NUMBER:
        VALUE(gint64, record, field) = json_integer_value(value);
        return json_is_integer(value) && json_integer_value(value) > -largest &&
               json_integer_value(value) < largest;
    case FIELD_FLAG:
        VALUE(bool, record, field) = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_CHOICE:
        return read_choice(record, field, json_is_null(value) ? "" : json_string_value(value));
    default:
        return read_list(record, field, value, error);
    }
}

void *record_from_json(const struct shape *shape, const json_t *json, GError **error)
{
    if (!json_is_object(json)) {
        refuse_input(error, "an object was expected");
        return NULL;
    }
    void *record = record_new(shape);
    for (const struct field *field = shape->fields; field->name; field++) {
        const json_t *value = json_object_get(json, field->name);
        if (value ? read_field(record, field, value, error) : !field->is_required)
            continue;
        if (*error)
            g_prefix_error(error, "in '%s': ", field->name);
        else
            refuse_input(error, "'%s' %s", field->name, value ? "has a bad value" : "is missing");
        record_unref(record);
        return NULL;
    }
    return record;
}
