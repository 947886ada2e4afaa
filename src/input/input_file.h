/* Helpers for the user's input: reading a file of limited size, matching a word against the known
 * ones, and loading a report.json. */
#pragma once

#include "reports/model/model.h"

/* Reads a whole file or pipe. Stops with an error as soon as it exceeds `most` bytes. */
GBytes *read_input_file(const char *path, gsize most, GError **error);

/* Returns the index of the word in `known`, which ends with NULL. Ignores case, surrounding spaces,
 * and the difference between '_' and '-'. For an unknown word, returns -1 and sets an error with a
 * suggestion. */
int choose_word(const char *what, const char *word, const char *const *known, GError **error);

Report *report_file_load(const char *path, GError **error);
Report *report_file_parse(const char *path, GBytes *bytes, GError **error);
