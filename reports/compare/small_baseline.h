/* Writes the baseline that is meant to be committed: JSON with a few lines for each defect, and a
 * line for each test or case with its fault points. src/input/baseline_file.h reads it.
 *
 * A scenario is a word: its point, or else its id, escaped as in a web address. In the list of its
 * run it is followed by a mark for how it went. Under a finding it has its run and a slash in
 * front, and a star and the count behind. */
#pragma once

#include "reports/model/model.h"

#define SMALL_BASELINE_KEY "commfault_baseline"

enum {
    SMALL_BASELINE_FORMAT = 1
};

#define MARK_CUT_SHORT "!"
#define MARK_STOPPED "~"
#define MARK_ABORTED "^"
#define MARK_SKIPPED "?"

/* The report must have its defects. */
void small_baseline_write(GString *out, const Report *report);
