/* Reads and writes suppression files. */
#pragma once

#include "reports/model/model.h"
#include "src/input/yaml_file.h"

/* Both append to a list of Suppression. */
bool suppressions_load(const char *path, GPtrArray *suppressions, GError **error);
bool suppressions_read(const YamlFile *file, GPtrArray *suppressions, GError **error);

/* Writes a new file with an entry for each finding. Fails if the file already exists. */
bool suppressions_write(const char *path, const GPtrArray *findings, GError **error);
