/* What happens to a report between its making and the exit status. */
#pragma once

#include "src/input/campaign.h"

/* The user's files, read before anything is launched. */
typedef struct {
    GPtrArray *suppressions;
    Report *baseline;
} Review;

bool review_load(Review *review, const Campaign *campaign, GError **error);
void review_clear(Review *review);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

bool review_apply(const Review *review, const Campaign *campaign, Report *report, GError **error);

/* To a file, or to standard output for NULL. */
bool write_report(const Campaign *campaign, const Report *report, renderer *render,
                  const char *path, GError **error);
