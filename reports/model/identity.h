/* Gives findings their dedup keys and ids, which decide whether two findings are the same. */
#pragma once

#include "reports/model/model.h"

/* Sets the dedup key, the fingerprint, the location and the library from the finding's kind, class,
 * owner, call and stack. `discriminator` is any further text that sets the finding apart, or NULL.
 * With `spans_calls` the call is ignored, so the same defect in another MPI function is the same
 * finding. */
void finding_identify(Finding *finding, const char *discriminator, bool spans_calls);

/* Derives each finding's id from its fingerprint. Findings that share a fingerprint, such as two
 * leaks in one function, are numbered in the order of their source lines. Only the order is used,
 * so the ids survive edits that shift the lines. */
void findings_assign_ids(GPtrArray *findings);

/* Gives each finding the id of its defect: that of its first blame, or of the finding that caused
 * it. A finding from an older release has no blame, and becomes a defect by itself. */
void findings_assign_defects(GPtrArray *findings);

/* Returns the key of a blame whose mistake and stack are known. */
const char *blame_key_of(const Blame *blame, const Finding *finding);

/* Is equal for the objects of one class from one stack, within one build. */
const char *birth_key(const char *class, enum owner owner, const GPtrArray *stack);
