/* Finds a job's fault points in the trace of its run without a fault. A point is one occasion on
 * which the job reaches a site, and becomes one scenario. */
#pragma once

#include "src/input/campaign.h"

typedef struct {
    enum site site;
    const char *call;
    const char *caller; /* the program's function that made the call; NULL if unknown */
    /* Fails this point, on all the ranks that take part in it. It is NULL if the point is left out,
     * by --calls or --under-test, as a later pass of a loop, or because it can teach nothing. */
    const char *rule;
    GPtrArray *stack; /* on the first of those ranks */
    /* Numbers for the ways that the error takes through Open MPI. For an allocation there is one
     * for each call on its stack. At other sites there is one for each rank's whole stack. */
    GPtrArray *return_places;
    bool is_later_pass;   /* of a loop */
    const char *limit;    /* says why it is left out, unless the user has asked for that */
    bool is_fatal;        /* its error handler would end the job */
    bool has_held_handle; /* the code under test holds one there */
    guint ranks_together; /* how many take it as one collective step; 0 if it is local */
} Point;

/* Returns a list of Point, in the order in which they were reached. `call_globs` is a list of globs
 * as in call_choice.h. */
GPtrArray *find_points(const Campaign *campaign, const char *folder, const char *call_globs,
                       GError **error);
