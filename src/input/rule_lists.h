/* Reads the `rules` and `matrix` keys of a campaign file. Both functions append the text of each
 * rule to `rules`. */
#pragma once

#include "src/input/yaml_file.h"

/* Reads a list in which each item is either a rule's text or a mapping of its keys. */
bool read_rule_list(const YamlFile *file, const yaml_node_t *node, GPtrArray *rules,
                    GError **error);

/* Reads a mapping from keys to lists of values, and makes a rule of every combination. */
bool read_rule_matrix(const YamlFile *file, const yaml_node_t *node, GPtrArray *rules,
                      GError **error);
