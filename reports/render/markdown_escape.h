/* Turns any text into Markdown that shows just that text. Very long texts are cut. */
#pragma once

#include "reports/support/text.h"

const char *markdown_code(const char *text);

/* Plain words stay as they are, and any other text becomes a code span. */
const char *markdown_prose(const char *text);

/* A code span that is safe inside a table. */
const char *markdown_table_cell(const char *text);

void append_markdown_block(GString *out, const char *language, const char *text);
