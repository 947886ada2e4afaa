/* When two findings are the same one. */
#pragma once

#include "reports/model.h"

/* NULL where the stack has none. */
const Frame *first_frame_outside_mpi(const GPtrArray *stack);
const Frame *first_program_frame(const GPtrArray *stack);

/* Sets the cause, the fingerprint, the location and the library from the finding's kind, class,
 * owner, call and stack. `aspect` is anything else that sets it apart, or NULL. With
 * `spans_calls`, the same defect in another MPI function is the same finding. */
void finding_identify(Finding *finding, const char *aspect, bool spans_calls);

/* Findings that share a fingerprint, such as two leaks in one function, are numbered in the order
 * of their lines, which moving the lines does not change. */
void findings_assign_ids(GPtrArray *findings);

/* The first 16 digits of a SHA-256. */
const char *short_hash(const char *text);
