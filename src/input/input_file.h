/* What all readers of users' input share. */
#pragma once

#include "reports/model/model.h"

/* Refuses more than `most` bytes without reading on. Pipes are fine. */
GBytes *read_input_file(const char *path, gsize most, GError **error);

/* The index of the word among `known`, which ends in NULL. Ignores case, spaces around it, and the
 * difference between '_' and '-'. Otherwise -1, and an error with a suggestion. */
int choose_word(const char *what, const char *word, const char *const *known, GError **error);

Report *report_file_load(const char *path, GError **error);
Report *report_file_parse(const char *path, GBytes *bytes, GError **error);
