/* Loads the user's YAML files, with limits on their size and nesting, and reports errors with a
 * file name and a line. */
#pragma once

#include <yaml.h>

#include "reports/support/entity.h"

typedef struct {
    const char *path;
    yaml_document_t document;
} YamlFile;

YamlFile *yaml_file_load(const char *path, GError **error);
YamlFile *yaml_file_parse(const char *path, GBytes *bytes, GError **error);
void yaml_file_free(YamlFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlFile, yaml_file_free)

/* Returns NULL for a file without content. */
const yaml_node_t *yaml_root(const YamlFile *file);

/* Sets an error that names the node's file and line, and returns false. */
G_GNUC_PRINTF(4, 5)
bool yaml_refuse(const YamlFile *file, const yaml_node_t *node, GError **error, const char *format,
                 ...);

/* Puts the node's file and line in front of an error that is already set, and returns false. */
bool yaml_locate_error(const YamlFile *file, const yaml_node_t *node, GError **error);

/* Returns the text of a scalar. For any other node, returns NULL and sets the error. */
const char *yaml_text(const YamlFile *file, const yaml_node_t *node, GError **error);

/* Returns the nodes of a list. An empty value counts as an empty list, and any other node as a list
 * of one. */
GPtrArray *yaml_items(const YamlFile *file, const yaml_node_t *node);

struct yaml_entry {
    const char *key; /* as written, or as spelt in `known_keys` if those are given */
    const yaml_node_t *key_node;
    const yaml_node_t *value;
};

/* Returns a mapping's entries as a list of struct yaml_entry, and refuses repeated keys. If
 * `known_keys` is given, ending with NULL, each key must match one of them as in choose_word. */
GPtrArray *yaml_entries(const YamlFile *file, const yaml_node_t *node,
                        const char *const *known_keys, GError **error);

/* Checks the value of a `format` key. */
bool yaml_check_format(const YamlFile *file, const yaml_node_t *node, GError **error);
