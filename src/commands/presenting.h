/* What happens to a report between its making and the exit status. */
#pragma once

#include "src/input/campaign.h"

/* The user's files, read before anything is launched. */
typedef struct {
    GPtrArray *suppressions;
    Report *baseline;
} Acceptance;

bool acceptance_load(Acceptance *acceptance, const Campaign *campaign, GError **error);
void acceptance_clear(Acceptance *acceptance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Acceptance, acceptance_clear)

bool acceptance_apply(const Acceptance *acceptance, const Campaign *campaign, Report *report, GError **error);

/* To a file, or to standard output for NULL. */
bool write_report(const Campaign *campaign, const Report *report, renderer *render,
                  const char *path, GError **error);
