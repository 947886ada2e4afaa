/* Finds what one report has done at the fault point of a scenario of another.
 *
 * A point is written SITE@CALLS.CALLERS. The first hash is of the MPI call, and of the functions
 * from the one that made it down to the site. The second is of the program's functions above that.
 * Only names go into them, so points survive edits, and several scenarios may have the same one. */
#pragma once

#include "reports/model/model.h"

/* The scenarios of one run without a fault that have the same point, or that run itself. */
typedef struct {
    GPtrArray *scenarios; /* those that ran to a verdict, or to a crash */
    guint skipped;        /* how many more there were */
} PointGroup;

enum standing {
    POINT_WAS_RUN,
    POINT_WAS_SKIPPED, /* or it was not looked for */
    POINT_IS_ABSENT,   /* it was looked for, and the job did not have it */
    POINT_WAS_HIDDEN,  /* the run without a fault crashed or hung, so no point was looked for */
};

struct counterpart {
    enum standing standing;
    const PointGroup *group;        /* never NULL */
    const Scenario *fault_free_run; /* or NULL */
    bool has_other_size;            /* its job had another number of ranks */
};

typedef struct PointIndex PointIndex;

/* Without `uses_points`, scenarios go by their ids, as they must if either report has no points. */
PointIndex *point_index_new(const Report *report, bool uses_points);
void point_index_free(PointIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PointIndex, point_index_free)

/* `scenario` is one of the report that `home` indexes. `other` may be `home` itself. */
struct counterpart counterpart_of(const Scenario *scenario, const PointIndex *home,
                                  const PointIndex *other);

/* Whether two faults are reached through the same lines, if perhaps from different callers. */
bool points_share_lines(const Scenario *one, const Scenario *other);
