/* When two findings are the same one. */
#pragma once

#include "reports/model/model.h"

/* Sets the cause, the fingerprint, the location and the library from the finding's kind, class,
 * owner, call and stack. `aspect` is anything else that sets it apart, or NULL. With
 * `spans_calls`, the same defect in another MPI function is the same finding. */
void finding_identify(Finding *finding, const char *discriminator, bool spans_calls);

/* Findings that share a fingerprint, such as two leaks in one function, are numbered in the order
 * of their lines, which moving the lines does not change. */
void findings_assign_ids(GPtrArray *findings);
