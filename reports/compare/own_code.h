/* Places the program's defects in the code under test. The judge names the frame that called MPI or
 * the program's; which of the libraries between them are the user's own is known only here. */
#pragma once

#include "reports/model/model.h"

struct own_code {
    const char *globs;       /* the value of --under-test, or NULL */
    const char *source_root; /* NULL leaves every place as it is */
};

/* Moves each such blame to the innermost frame of that code, and gives the findings their defects
 * again. */
void report_place_in_own_code(Report *report, const struct own_code *own);
