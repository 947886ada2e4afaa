/* Places the program's defects in the code under test. The judge names the frame that called MPI or
 * the program's; which of the libraries between them are the user's own is known only here. */
#pragma once

#include "reports/model/model.h"

struct own_code {
    const char *globs;       /* the value of --under-test, or NULL */
    const char *source_root; /* NULL leaves every place as it is */
    GHashTable *file_names;  /* of further sources, without their folders; or NULL */
};

/* Whether one of the globs matches the frame's module or file. */
bool own_code_names(const Frame *frame, const struct own_code *own);

/* Whether any frame of the stack is in the code under test. */
bool own_code_is_on(const GPtrArray *stack, const struct own_code *own);

/* Moves each such blame to the innermost frame of that code, and gives the findings their defects
 * again. */
void report_place_in_own_code(Report *report, const struct own_code *own);

/* The same for a baseline that has not been placed, and may be from another checkout. */
void baseline_place_like(Report *baseline, const Report *report, const struct own_code *own);
