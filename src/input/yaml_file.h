/* Loads the YAML that users write, within limits, and words errors with a file and a line. */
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

/* NULL for a file without content. */
const yaml_node_t *yaml_root(const YamlFile *file);

/* Sets the error, and returns false. */
G_GNUC_PRINTF(4, 5)
bool yaml_refuse(const YamlFile *file, const yaml_node_t *node, GError **error, const char *format,
                 ...);

/* Puts the node's place in front of an error that is already set, and returns false. */
bool yaml_locate_error(const YamlFile *file, const yaml_node_t *node, GError **error);

/* The text of a scalar; for any other node, NULL and an error. */
const char *yaml_text(const YamlFile *file, const yaml_node_t *node, GError **error);

/* The nodes of a list. Any other node counts as a list of one, and an empty value as none. */
GPtrArray *yaml_items(const YamlFile *file, const yaml_node_t *node);

struct yaml_entry {
    const char *key; /* as written */
    const yaml_node_t *key_node;
    const yaml_node_t *value;
};

/* Of struct yaml_entry. With `known_keys`, which ends in NULL, each key must be one of them,
 * whatever its case and whether it has '_' or '-', and is replaced by it. Repeats are refused. */
GPtrArray *yaml_entries(const YamlFile *file, const yaml_node_t *node,
                        const char *const *known_keys, GError **error);

/* Checks the value of a `format` key. */
bool yaml_check_format(const YamlFile *file, const yaml_node_t *node, GError **error);
