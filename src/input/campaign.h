/* What the user asked for. Flags and campaign files fill it through one table of settings. */
#pragma once

#include "reports/render/render.h"

enum mode {
    MODE_RUN,
    MODE_SWEEP,
    MODE_AUDIT,
    MODE_RULES, /* a campaign file's own rules */
    MODE_REPORT,
    MODE_DOCTOR,
};

enum {
    MAX_SCENARIOS = 100000
};

typedef struct {
    enum mode mode;
    GPtrArray *command;     /* all texts here are interned as they came, whatever their encoding */
    GPtrArray *environment; /* NAME=VALUE */
    GPtrArray *rules;
    GPtrArray *matrix_rules; /* these may well go unreached */
    GArray *rank_counts;     /* guint */
    guint sites;             /* a bit for each; 0 for the usual ones */
    const char *calls;
    bool tries_repeats;
    const char *mpirun;
    bool uses_valgrind;
    bool wants_history;
    const char *output;
    double timeout; /* 0: none was given */
    guint jobs;     /* likewise */
    bool resumes;
    guint shard; /* from 1 */
    guint shard_count;
    const char *suppressions;
    const char *new_suppressions;
    const char *baseline;
    renderer *render;
    struct render_options links;
} Campaign;

Campaign *campaign_new(enum mode mode);
void campaign_free(Campaign *campaign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Campaign, campaign_free)

struct setting {
    const char *name;
    char letter;
    unsigned modes;       /* a bit for each that takes it */
    const char *argument; /* NULL for a switch */
    const char *help;
    bool (*apply)(Campaign *campaign, const struct setting *setting, const char *value,
                  GError **error);
    size_t offset;
};

/* Ends with a NULL name. */
extern const struct setting settings[];

const struct setting *setting_named(const char *name);
bool campaign_takes_site(const Campaign *campaign, unsigned site);

/* Appends the rules to the list, if they parse. */
bool add_rule(GPtrArray *rules, const char *text, GError **error);

/* Stands for each of the rank counts in a campaign's command. */
#define RANK_COUNT_MARK "{np}"
