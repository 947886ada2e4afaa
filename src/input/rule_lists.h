/* The two ways in which a campaign file gives rules. Both append their texts to `rules`. */
#pragma once

#include "src/input/yaml_file.h"

/* Each item is a rule's text, or its keys as a mapping. */
bool read_rule_list(const YamlFile *file, const yaml_node_t *node, GPtrArray *rules,
                    GError **error);

/* Each key has a list of values, and every combination is a rule. */
bool read_rule_matrix(const YamlFile *file, const yaml_node_t *node, GPtrArray *rules,
                      GError **error);
