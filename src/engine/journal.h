/* A campaign's plan and results, a line of JSON each. Lines are only appended, so after any kill
 * every finished scenario is still there. */
#pragma once

#include "src/input/campaign.h"

typedef struct {
    const char *folder;
    const char *campaign; /* a hash of what decides its scenarios and their results */
    const char *programs; /* likewise, of the binaries; shards may have their own builds */
    guint shard;
    guint shard_count;
    GPtrArray *suppressions;
    GPtrArray *plan; /* of Scenario, for all shards */
    bool is_plan_complete;
    GHashTable *results;   /* Report, by scenario id */
    GHashTable *durations; /* milliseconds, likewise */
    GHashTable *histories; /* Finding, by cause */
    int file;
    GError *write_error; /* the first one; later writes are skipped */
} Journal;

Journal *journal_read(const char *folder, GError **error);
Journal *journal_parse(const char *folder, GBytes *bytes, GError **error);

/* Locks the output folder, and clears or resumes the earlier results in it. */
Journal *journal_begin(const Campaign *campaign, const char *identity, const char *programs,
                       const GPtrArray *suppressions, GError **error);

void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

void journal_add_plan(Journal *journal, const GPtrArray *scenarios, bool is_complete);
void journal_add_result(Journal *journal, const Report *result, double seconds);
void journal_add_history(Journal *journal, const Finding *finding);

/* Every shard runs the scenarios without a fault, since it needs them to find the others. */
bool scenario_is_in_shard(const Scenario *scenario, guint shard, guint shard_count);
