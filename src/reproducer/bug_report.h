/* Writes the text of a bug report, in Markdown, to go with a reproducer. */
#pragma once

#include "src/reproducer/recipe.h"

void append_bug_report(GString *out, const struct recipe *recipe);
