/* The parts of the overview that the full text report has too. */
#pragma once

#include "reports/render/terminal.h"

/* One line for each defect. With `must_fit`, each is shortened to the terminal's width. */
void write_defect_list(const struct page *page, const Report *report, bool must_fit);

void write_lines_not_run(const struct page *page, const Report *report);
