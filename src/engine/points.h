/* Works out a job's fault points from the hits that its unharmed run traced. */
#pragma once

#include "inject/sites.h"
#include "reports/model/model.h"

typedef struct {
    enum site site;
    const char *call;
    const char *caller; /* the program's function, where it has a name */
    const char *rule;   /* fails this point, on all the ranks that take part in it */
    guint nth;          /* on the first of them */
} Point;

/* `globs` are joined by commas. */
bool call_is_among(const char *call, const char *globs);

/* Of Point, in the order in which they were reached. `only_call` is such a list, or NULL. */
GPtrArray *find_points(const char *folder, const char *only_call, bool keeps_repeats,
                       GError **error);
