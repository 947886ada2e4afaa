/* The journal stores a campaign's plan and results in a file, as one line of JSON each. Lines are
 * only appended, so every finished scenario survives even if commfault is killed. */
#pragma once

#include "reports/compare/filters.h"
#include "src/input/campaign.h"

typedef struct {
    const char *folder;
    const char *campaign; /* the hash from campaign_identity */
    /* The hash from programs_identity. It is separate because shards may use different builds. */
    const char *programs;
    guint shard;
    guint shard_count;
    ReportFilters filters;    /* the campaign's own, so that a later report can apply them too */
    const char *filters_hash; /* equal in journals that have the same filters */
    GPtrArray *plan;          /* of Scenario, for all shards */
    bool is_plan_complete;
    GHashTable *results;   /* Report, by scenario id */
    GHashTable *durations; /* milliseconds, by scenario id */
    GHashTable *histories; /* Finding as a replay showed it, by history_key */
    GHashTable *files;     /* what the runs without a fault loaded: a file_stamp, by path */
    const char *release;   /* of the commfault that began it, as far as that is known */
    bool has_diff;
    GPtrArray *changed_lines;
    GPtrArray *seen_files;     /* those of the diff that some module has code from */
    const char *coverage_note; /* why some changed lines are missing; or NULL */
    int file;
    GError *write_error; /* the first failed write; later writes are skipped */
} Journal;

Journal *journal_read(const char *folder, GError **error);
Journal *journal_parse(const char *folder, GBytes *bytes, GError **error);

/* Locks the output folder, and clears or resumes the earlier results in it. The campaign's
 * `output` becomes the folder that was taken. */
Journal *journal_begin(Campaign *campaign, const char *identity, const char *programs,
                       const ReportFilters *filters, GError **error);

void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

void journal_add_plan(Journal *journal, const GPtrArray *scenarios, bool is_complete);
void journal_add_result(Journal *journal, const Report *result, double seconds);
void journal_add_files(Journal *journal, const GPtrArray *paths);
void journal_add_history(Journal *journal, const Finding *finding);

/* Every shard runs all the scenarios without a fault, because it plans the faults from them. The
 * scenarios with a fault are divided among the shards by a hash of their ids. */
bool scenario_is_in_shard(const Scenario *scenario, guint shard, guint shard_count);

/* Stores the changed lines as they are now. */
void journal_add_coverage(Journal *journal, const char *note);

/* Each shard replays its own first scenario of a finding. The key has that scenario, so that only
 * the replay of the very first one counts, as in a campaign without shards. */
const char *history_key(const Finding *finding);
