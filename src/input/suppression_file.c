#include "src/input/suppression_file.h"

#include <errno.h>

#include "common/ledger_format.h"
#include "reports/compare/suppress.h"
#include "src/input/input_file.h"

static const char *const entry_keys[] = {"reason", "kind",    "class", "owner", "call",
                                         "frame",  "library", "id",    NULL};

static const char **field_of(const Suppression *entry, const char *key)
{
    const struct field *field = suppression_schema.fields;

    while (!g_str_equal(field->name, key))
        field++;
    return G_STRUCT_MEMBER_P(entry, field->offset);
}

/* Rejects an unknown kind, owner or class, unless it is a glob. A typo would otherwise match
 * nothing, and the user would only be told that the entry is stale. */
static const char *checked_value(const char *key, const char *text, GError **error)
{
    const char *classes[CLASS_COUNT] = {0};
    const char *const *known = NULL;

    for (unsigned class = 1; class < CLASS_COUNT; class += 1)
        classes[class - 1] = object_class_name(class);
    if (g_str_equal(key, "kind"))
        known = kind_names;
    else if (g_str_equal(key, "owner"))
        known = owner_names;
    else if (g_str_equal(key, "class"))
        known = classes;
    if (!*text) {
        refuse_input(error, "'%s' needs a value", key);
        return NULL;
    }
    if (!known || strpbrk(text, "*?"))
        return text_of(text);
    /* Any other class goes by the name in Open MPI's descriptor. */
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (known == classes && g_str_has_suffix(lower, "_t"))
        return text_of(text);
    int index = choose_word(key, text, known, error);
    return index < 0 ? NULL : text_of(known[index]);
}

static bool read_entry(const YamlFile *file, const yaml_node_t *node, GPtrArray *suppressions,
                       GError **error)
{
    g_autoptr(GPtrArray) entries = yaml_entries(file, node, entry_keys, error);

    if (!entries)
        return false;
    Suppression *suppression = entity_append_new(suppressions, &suppression_schema);
    suppression->place = text_printf("%s:%zu", base_name(file->path), node->start_mark.line + 1);
    EACH (const struct yaml_entry *, entry, entries) {
        g_autofree char *text = g_strdup(yaml_text(file, entry->value, error));
        if (!text)
            return false;
        const char *value = checked_value(entry->key, g_strstrip(text), error);
        if (!value)
            return yaml_locate_error(file, entry->value, error);
        *field_of(suppression, entry->key) = value;
    }
    if (!suppression->reason)
        return yaml_refuse(file, node, error, "this entry needs a 'reason'");
    if (entries->len < 2)
        return yaml_refuse(file, node, error,
                           "this entry would match everything; add a kind, class, owner, call, "
                           "frame, library or id");
    return true;
}

static bool read_list(const YamlFile *file, const yaml_node_t *node, GPtrArray *suppressions,
                      GError **error)
{
    g_autoptr(GPtrArray) items = yaml_items(file, node);

    EACH (const yaml_node_t *, item, items) {
        if (!read_entry(file, item, suppressions, error))
            return false;
    }
    return true;
}

bool suppressions_read(const YamlFile *file, GPtrArray *suppressions, GError **error)
{
    const yaml_node_t *root = yaml_root(file);

    if (root && root->type == YAML_SEQUENCE_NODE)
        return read_list(file, root, suppressions, error);
    g_autoptr(GPtrArray) entries =
        yaml_entries(file, root, (const char *[]){"format", "suppressions", NULL}, error);
    if (!entries)
        return false;
    EACH (const struct yaml_entry *, entry, entries) {
        if (g_str_equal(entry->key, "format") ? !yaml_check_format(file, entry->value, error)
                                              : !read_list(file, entry->value, suppressions, error))
            return false;
    }
    return true;
}

bool suppressions_load(const char *path, GPtrArray *suppressions, GError **error)
{
    g_autoptr(YamlFile) file = yaml_file_load(path, error);

    return file && suppressions_read(file, suppressions, error);
}

static int add_scalar(yaml_document_t *document, const char *text)
{
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1,
                                    YAML_ANY_SCALAR_STYLE);
}

static void add_pair(yaml_document_t *document, int mapping, const char *key, int value)
{
    yaml_document_append_mapping_pair(document, mapping, add_scalar(document, key), value);
}

static void build_document(yaml_document_t *document, const GPtrArray *findings)
{
    yaml_document_initialize(document, NULL, NULL, NULL, true, true);
    int root = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
    int list = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
    add_pair(document, root, "format", add_scalar(document, "1"));
    add_pair(document, root, "suppressions", list);
    EACH (const Finding *, finding, findings) {
        Suppression *entry = suppression_for(finding);
        int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        for (const char *const *key = entry_keys; *key; key++) {
            if (*field_of(entry, *key))
                add_pair(document, mapping, *key, add_scalar(document, *field_of(entry, *key)));
        }
        yaml_document_append_sequence_item(document, list, mapping);
        entity_unref(entry);
    }
}

bool suppressions_write(const char *path, const GPtrArray *findings, GError **error)
{
    FILE *out = fopen(path, "wxe");
    yaml_document_t document;
    yaml_emitter_t emitter;

    if (!out)
        return refuse_input(error, "cannot create %s: %s", path, g_strerror(errno));
    build_document(&document, findings);
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_file(&emitter, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    bool is_written = yaml_emitter_dump(&emitter, &document) && yaml_emitter_close(&emitter);
    yaml_emitter_delete(&emitter);
    if (fclose(out) != 0 || !is_written)
        return refuse_input(error, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}
