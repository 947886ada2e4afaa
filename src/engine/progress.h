/* Shows how far a campaign has come, on standard error. */
#pragma once

#include "reports/model/model.h"

struct progress {
    const char *stage;
    guint total;
    guint done;
    guint with_findings;
    gint64 start;
    gint64 last_shown;
};

struct progress progress_begin(const char *stage, guint total);
void progress_advance(struct progress *progress, const Scenario *finished);
void progress_end(const struct progress *progress);
