/* A campaign holds everything that the user asked for. Flags and campaign files both fill it in
 * through one table of settings. */
#pragma once

#include "inject/rule.h"
#include "reports/render/render.h"

enum mode {
    MODE_RUN,
    MODE_SWEEP,
    MODE_AUDIT,
    MODE_RULES, /* runs the rules that a campaign file lists */
    MODE_REPORT,
    MODE_DOCTOR,
    MODE_REPRODUCE,
};

enum fork_choice {
    FORK_IF_SAFE,
    FORK_WANTED,
    FORK_NEVER,
};

enum {
    MAX_SCENARIOS = 100000
};

typedef struct {
    enum mode mode;
    /* The strings in a campaign are interned byte for byte, and need not be valid UTF-8. */
    GPtrArray *command;
    GPtrArray *environment; /* NAME=VALUE */
    GPtrArray *rules;
    GPtrArray *matrix_rules; /* unlike `rules`, these need not fire */
    GArray *rank_counts;     /* guint */
    guint sites;             /* a bit for each site; 0 for the default sites */
    const char *calls;
    struct rule *failing_ranks; /* only its ranks count; NULL for all */
    const char *mpirun;
    const char *break_id;
    bool tries_repeats;
    bool wants_distinct_points;
    bool uses_valgrind;
    bool wants_history;
    bool acts_as_test;
    bool is_dry_run;
    bool is_output_given;
    enum fork_choice forking;
    const char *output;
    double budget;  /* 0: none */
    double timeout; /* 0: none was given */
    guint jobs;     /* 0: none was given */
    bool resumes;
    guint shard; /* counts from 1 */
    guint shard_count;
    const char *suppressions;
    const char *new_suppressions;
    const char *baseline;
    const char *owner;  /* one of `owner_names`, or NULL */
    guint triggers;     /* a bit for each; 0 for all */
    const char *defect; /* its id or number */
    const char *under_test;
    const char *new_baseline;
    const char *diff_file;
    GPtrArray *diff; /* as read from that file, or NULL */
    bool fails_on_warnings;
    renderer *render;
    struct render_options render_options;
} Campaign;

Campaign *campaign_new(enum mode mode);
void campaign_free(Campaign *campaign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Campaign, campaign_free)

struct setting {
    const char *name;
    char letter;
    unsigned modes;       /* a bit for each mode that accepts the setting */
    const char *argument; /* NULL for a switch */
    const char *help;
    bool (*apply)(Campaign *campaign, const struct setting *setting, const char *value,
                  GError **error);
    size_t offset;
};

/* The table ends with an entry whose name is NULL. */
extern const struct setting settings[];

/* The folder given with --source-root, or else the current one. */
const char *campaign_source_root(const Campaign *campaign);

const struct setting *setting_named(const char *name);
bool campaign_takes_site(const Campaign *campaign, unsigned site);

/* Whether scenarios are to be forked from one launch where they can be. */
bool campaign_forks(const Campaign *campaign);

/* Checks that the text parses as one or more rules, and appends it to the list. */
bool add_rule(GPtrArray *rules, const char *text, GError **error);

/* The placeholder in a campaign's command that is replaced by each rank count in turn. */
#define RANK_COUNT_MARK "{np}"
