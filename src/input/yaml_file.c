#include "src/input/yaml_file.h"

#include "src/input/input_file.h"

enum {
    MAX_BYTES = 1 << 20,
    MAX_NESTING = 16,
    MAX_ALIASES = 1000,
    FORMAT = 1,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

static void start_parser(yaml_parser_t *parser, GBytes *bytes)
{
    gsize size;
    const unsigned char *data = g_bytes_get_data(bytes, &size);

    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, data ? data : (const unsigned char *)"", size);
}

static bool refuse_line(const char *path, size_t line, const char *problem, GError **error)
{
    return refuse_input(error, "%s:%zu: %s", path, line + 1, problem);
}

static bool refuse_syntax(const char *path, const yaml_parser_t *parser, GBytes *bytes,
                          GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    size_t line = parser->problem_mark.line;
    const char *hint = "";

    if (parser->error == YAML_READER_ERROR) {
        hint = "; save the file as UTF-8";
        for (size_t at = 0; at < MIN(parser->problem_offset, size); at++)
            line += data[at] == '\n';
    } else if (parser->error == YAML_SCANNER_ERROR) {
        hint = "; indent with spaces, not tabs, and quote values that start with a symbol";
    }
    return refuse_line(path, line,
                       text_printf("%s%s", parser->problem ? parser->problem : "bad YAML", hint),
                       error);
}

static bool has_anchor(const yaml_event_t *event)
{
    return event->type == YAML_ALIAS_EVENT ||
           (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* Checks the limits in a pass over the parser's events, before the document is built, because
 * libyaml is very slow to build one with deep nesting or many anchors. */
static bool check_limits(const char *path, GBytes *bytes, GError **error)
{
    g_auto(yaml_parser_t) parser;
    int depth = 0;
    int aliases = 0;
    int documents = 0;

    start_parser(&parser, bytes);
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return refuse_syntax(path, &parser, bytes, error);
        size_t line = event.start_mark.line;
        type = event.type;
        depth += (type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT) -
                 (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        aliases += has_anchor(&event);
        documents += type == YAML_DOCUMENT_START_EVENT;
        bool is_content = depth > 0 || (type == YAML_SCALAR_EVENT && event.data.scalar.length > 0);
        yaml_event_delete(&event);
        if (depth > MAX_NESTING)
            return refuse_line(path, line, text_printf("nested more than %d deep", MAX_NESTING),
                               error);
        if (aliases > MAX_ALIASES)
            return refuse_line(path, line,
                               text_printf("more than %d anchors and aliases", MAX_ALIASES), error);
        if (documents > 1 && is_content)
            return refuse_line(path, line, "a second document; remove the '---' before it", error);
    }
    return true;
}

YamlFile *yaml_file_parse(const char *path, GBytes *bytes, GError **error)
{
    g_auto(yaml_parser_t) parser;
    g_autofree YamlFile *file = g_new0(YamlFile, 1);

    start_parser(&parser, bytes);
    file->path = path;
    if (!check_limits(path, bytes, error))
        return NULL;
    if (!yaml_parser_load(&parser, &file->document)) {
        refuse_syntax(path, &parser, bytes, error);
        return NULL;
    }
    return g_steal_pointer(&file);
}

YamlFile *yaml_file_load(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = read_input_file(path, MAX_BYTES, error);

    return bytes ? yaml_file_parse(path, bytes, error) : NULL;
}

void yaml_file_free(YamlFile *file)
{
    yaml_document_delete(&file->document);
    g_free(file);
}

static const yaml_node_t *node_at(const YamlFile *file, int index)
{
    return yaml_document_get_node((yaml_document_t *)&file->document, index);
}

static bool is_empty(const yaml_node_t *node)
{
    return !node || (node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0);
}

const yaml_node_t *yaml_root(const YamlFile *file)
{
    return is_empty(node_at(file, 1)) ? NULL : node_at(file, 1);
}

bool yaml_locate_error(const YamlFile *file, const yaml_node_t *node, GError **error)
{
    g_prefix_error(error, "%s:%zu: ", file->path, node ? node->start_mark.line + 1 : 1);
    return false;
}

bool yaml_refuse(const YamlFile *file, const yaml_node_t *node, GError **error, const char *format,
                 ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(COMMFAULT_ERROR, EXIT_BAD_INPUT, format, arguments));
    va_end(arguments);
    return yaml_locate_error(file, node, error);
}

const char *yaml_text(const YamlFile *file, const yaml_node_t *node, GError **error)
{
    if (node->type != YAML_SCALAR_NODE) {
        yaml_refuse(file, node, error,
                    "a single value was expected; quote text that has brackets, braces or ': '");
        return NULL;
    }
    const char *text = (const char *)node->data.scalar.value;
    if (strlen(text) != node->data.scalar.length) {
        yaml_refuse(file, node, error, "a value cannot contain a NUL character");
        return NULL;
    }
    return text;
}

GPtrArray *yaml_items(const YamlFile *file, const yaml_node_t *node)
{
    GPtrArray *items = g_ptr_array_new();

    if (is_empty(node))
        return items;
    if (node->type != YAML_SEQUENCE_NODE) {
        g_ptr_array_add(items, (void *)node);
        return items;
    }
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        g_ptr_array_add(items, (void *)node_at(file, *item));
    return items;
}

static bool read_key(const YamlFile *file, struct yaml_entry *entry, const char *const *known_keys,
                     GError **error)
{
    entry->key = yaml_text(file, entry->key_node, error);
    if (!entry->key || !known_keys)
        return entry->key != NULL;
    int known = choose_word("key", entry->key, known_keys, error);
    if (known < 0)
        return yaml_locate_error(file, entry->key_node, error);
    entry->key = known_keys[known];
    return true;
}

GPtrArray *yaml_entries(const YamlFile *file, const yaml_node_t *node,
                        const char *const *known_keys, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    if (is_empty(node))
        return g_steal_pointer(&entries);
    if (node->type != YAML_MAPPING_NODE) {
        yaml_refuse(file, node, error,
                    "'key: value' lines were expected, with a space after the colon");
        return NULL;
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        struct yaml_entry entry = {NULL, node_at(file, pair->key), node_at(file, pair->value)};
        if (!read_key(file, &entry, known_keys, error))
            return NULL;
        if (!g_hash_table_add(seen, (char *)entry.key)) {
            yaml_refuse(file, entry.key_node, error, "'%s' is given twice; keep one", entry.key);
            return NULL;
        }
        g_ptr_array_add(entries, g_memdup(&entry, sizeof entry));
    }
    return g_steal_pointer(&entries);
}

bool yaml_check_format(const YamlFile *file, const yaml_node_t *node, GError **error)
{
    const char *text = yaml_text(file, node, error);

    if (text && !g_ascii_string_to_unsigned(text, 10, FORMAT, FORMAT, NULL, NULL))
        return yaml_refuse(file, node, error, "this commfault reads format %d, not '%.20s'", FORMAT,
                           text);
    return text != NULL;
}
