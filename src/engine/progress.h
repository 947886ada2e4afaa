/* Shows how far a campaign has come, on standard error. */
#pragma once

#include "reports/model/model.h"

/* How long scenarios of one kind have taken so far. */
struct pace {
    guint count;
    gint64 microseconds;
};

typedef struct {
    const char *stage; /* NULL: show nothing */
    bool is_silent;
    guint total;
    guint done;
    guint to_launch; /* how many of those that are left are known to need a launch of their own */
    struct pace forked;
    struct pace launched;
    gint64 last_advance;
    gint64 last_shown;
    GHashTable *blame_keys; /* of the findings of all stages so far, by their dedup keys */
} Progress;

Progress *progress_new(bool is_silent);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Counts the defects of a result that an earlier run has stored. */
void progress_count_defects(const Progress *progress, const Report *result);

/* Counts the finding under its present blame, which a replay may have changed. */
void progress_note_blame(const Progress *progress, const Finding *finding);

void progress_begin(Progress *progress, const char *stage, guint total, guint to_launch);
void progress_advance(Progress *progress, const Report *result);
void progress_end(const Progress *progress);
