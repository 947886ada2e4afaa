/* Writes lines of text for a terminal, with optional colour. Control characters are spelt out. */
#pragma once

#include "reports/model/model.h"

enum {
    TERMINAL_COLUMNS = 120
};

#define BOLD "1"
#define RED "1;31"
#define GREEN "32"
#define PLAIN NULL

struct page {
    GString *out;
    bool uses_colour;
};

void write_styled(const struct page *page, const char *style, const char *text);
void write_line(GString *out, int indent, const char *text);
void write_heading(const struct page *page, const char *text);

/* Pads the text to the width and two spaces more, unless the width is 0. */
void write_cell(const struct page *page, const char *style, const char *text, glong width);

/* Breaks the text at spaces into lines that fit the terminal. */
void write_wrapped(const struct page *page, const char *style, const char *text);

/* Cuts the text to this many characters, and marks the cut. */
const char *cut_to(const char *text, glong width);
