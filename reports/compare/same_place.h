/* Decides whether a line of the baseline's build and a line of today's are the same place. */
#pragma once

#include "reports/model/model.h"

/* What can be known about today's sources, besides the frames. */
struct todays_code {
    const GPtrArray *diff; /* or NULL */
    /* Returns the lines of the file with this base name, if it is compiled into a module on the
     * finding's stack, and otherwise NULL. If the earlier frame is of another program, a file that
     * lies beside the finding's counts too. The function itself may be NULL. */
    const GPtrArray *(*find_file)(const Finding *finding, const char *name, const Frame *earlier,
                                  void *context);
    void *context;
};

/* Returns 0 if they are different places, and otherwise a number that is higher the more evidence
 * there is. `rivals` has the frames of all of today's findings of this kind. */
int same_place_score(const Frame *earlier, const Finding *current, const GPtrArray *rivals,
                     const struct todays_code *code);
