/* Says what a fault point is, from the stack on which the run without a fault reached it. */
#pragma once

#include "src/input/campaign.h"

/* The site as a report lists it among those that were searched: with the ranks, if they were
 * chosen.
 */
const char *site_label(const Campaign *campaign, enum site site);

/* The point as reports/compare/points.h describes it. */
const char *point_identity(const Campaign *campaign, enum site site, const char *call,
                           const GPtrArray *stack);

bool point_depends_on_timing(enum site site, const GPtrArray *stack);

/* Whether the code of the life cycle asks for this allocation itself. */
bool is_own_allocation(const GPtrArray *stack);

enum nearness {
    FAR_FROM_CHANGE,
    IN_CHANGED_FUNCTION,
    ON_CHANGED_LINE,
};

/* For an allocation: whether changed code asks for it, itself or through a helper. */
enum nearness nearness_to_change(const GPtrArray *stack, const GPtrArray *changed_lines);
