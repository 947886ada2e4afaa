#include "src/input/campaign.h"

#include "src/input/input_file.h"

#define MEMBER(type, campaign, setting) G_STRUCT_MEMBER(type, campaign, (setting)->offset)

Campaign *campaign_new(enum mode mode)
{
    Campaign *campaign = g_new(Campaign, 1);

    *campaign = (Campaign){.mode = mode,
                           .command = g_ptr_array_new(),
                           .environment = g_ptr_array_new(),
                           .rules = g_ptr_array_new(),
                           .matrix_rules = g_ptr_array_new(),
                           .rank_counts = g_array_new(false, false, sizeof(guint)),
                           .mpirun = "mpirun",
                           .output = "commfault-out",
                           .shard = 1,
                           .shard_count = 1,
                           .render = render_text};
    return campaign;
}

void campaign_free(Campaign *campaign)
{
    g_ptr_array_unref(campaign->command);
    g_ptr_array_unref(campaign->environment);
    g_ptr_array_unref(campaign->rules);
    g_ptr_array_unref(campaign->matrix_rules);
    g_array_unref(campaign->rank_counts);
    g_free(campaign->failing_ranks);
    g_clear_pointer(&campaign->diff, g_ptr_array_unref);
    g_free(campaign);
}

const char *campaign_source_root(const Campaign *campaign)
{
    g_autofree char *current_folder = g_get_current_dir();

    return campaign->render_options.source_root ?: intern(current_folder);
}

bool campaign_takes_site(const Campaign *campaign, unsigned site)
{
    if (campaign->sites)
        return campaign->sites & 1U << site;
    return site_has(site, campaign->mode == MODE_AUDIT ? IN_AUDIT : IN_SWEEP);
}

/* Only the audit's own workload is known to be safe: see docs/campaigns.md. */
bool campaign_forks(const Campaign *campaign)
{
    return campaign->forking == FORK_WANTED ||
           (campaign->forking == FORK_IF_SAFE && campaign->mode == MODE_AUDIT);
}

bool add_rule(GPtrArray *rules, const char *text, GError **error)
{
    g_autofree struct rule_set *set = g_new(struct rule_set, 1);
    g_autofree char *stripped = g_strstrip(g_strdup(text));

    if (!rules_parse(set, text))
        return refuse_input(error, "%s", set->message);
    if (set->count == 0)
        return refuse_input(error, "an empty rule; write one such as activate:call=MPI_Comm_dup");
    g_ptr_array_add(rules, (char *)intern(stripped));
    return true;
}

static bool set_rule(Campaign *campaign, const struct setting *setting, const char *value,
                     GError **error)
{
    (void)setting;
    return add_rule(campaign->rules, value, error);
}

static bool set_text(Campaign *campaign, const struct setting *setting, const char *value,
                     GError **error)
{
    MEMBER(const char *, campaign, setting) = intern(value);
    return *value || refuse_input(error, "'%s' needs a value", setting->name);
}

static bool set_output(Campaign *campaign, const struct setting *setting, const char *value,
                       GError **error)
{
    campaign->is_output_given = true;
    return set_text(campaign, setting, value, error);
}

static bool set_repository(Campaign *campaign, const struct setting *setting, const char *value,
                           GError **error)
{
    g_autofree char *address = g_strdup(value);

    if (!g_regex_match_simple("^https?://[^@/]+(/|$)", text_of(value), 0, 0))
        return refuse_input(
            error,
            "bad repository; give its web address, such as https://github.com/open-mpi/ompi");
    if (g_str_has_suffix(address, "/"))
        address[strlen(address) - 1] = '\0';
    if (g_str_has_suffix(address, ".git"))
        address[strlen(address) - strlen(".git")] = '\0';
    return set_text(campaign, setting, address, error);
}

static bool set_folder(Campaign *campaign, const struct setting *setting, const char *value,
                       GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(value, NULL);

    return set_text(campaign, setting, absolute, error);
}

static bool read_switch(const char *value, bool *is_on, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    int index = choose_word("value", value, words, error);

    *is_on = index % 2 == 1;
    return index >= 0;
}

static bool set_switch(Campaign *campaign, const struct setting *setting, const char *value,
                       GError **error)
{
    return read_switch(value, &MEMBER(bool, campaign, setting), error);
}

static bool set_forking(Campaign *campaign, const struct setting *setting, const char *value,
                        GError **error)
{
    bool is_on;
    bool is_valid = read_switch(value, &is_on, error);

    campaign->forking = is_on == g_str_equal(setting->name, "fork") ? FORK_WANTED : FORK_NEVER;
    return is_valid;
}

static bool read_count(const char *text, guint most, guint *count)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(stripped, 10, 1, most, &number, NULL);

    *count = (guint)number;
    return is_valid;
}

static bool set_jobs(Campaign *campaign, const struct setting *setting, const char *value,
                     GError **error)
{
    (void)setting;
    return read_count(value, 4096, &campaign->jobs) ||
           refuse_input(error, "bad jobs '%.60s'; use a whole number from 1 to 4096", value);
}

static bool set_seconds(Campaign *campaign, const struct setting *setting, const char *value,
                        GError **error)
{
    char *end;
    double seconds = MEMBER(double, campaign, setting) = g_ascii_strtod(value, &end);

    while (g_ascii_isspace(*end))
        end++;
    return (!*end && seconds > 0 && seconds < 1e9) ||
           refuse_input(error, "bad %s '%.60s'; use a number of seconds, such as 60", setting->name,
                        value);
}

static bool set_shard(Campaign *campaign, const struct setting *setting, const char *value,
                      GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, "/", -1);

    (void)setting;
    return (g_strv_length(parts) == 2 &&
            read_count(parts[1], MAX_SCENARIOS, &campaign->shard_count) &&
            read_count(parts[0], campaign->shard_count, &campaign->shard)) ||
           refuse_input(error, "bad shard '%.60s'; use I/N with I from 1 to N, such as 2/4", value);
}

static bool set_rank_counts(Campaign *campaign, const struct setting *setting, const char *value,
                            GError **error)
{
    enum {
        MOST_COUNTS = 64
    };
    g_auto(GStrv) parts = g_strsplit(value, ",", -1);

    (void)setting;
    g_array_set_size(campaign->rank_counts, 0);
    for (char **part = parts; *part; part++) {
        guint count;
        bool is_repeat = false;
        if (!read_count(*part, 1 << 24, &count) || part - parts == MOST_COUNTS)
            return refuse_input(
                error, "bad np '%.60s'; use up to %d whole numbers from 1, such as 4 or 2,4", *part,
                MOST_COUNTS);
        for (guint index = 0; index < campaign->rank_counts->len; index++)
            is_repeat |= g_array_index(campaign->rank_counts, guint, index) == count;
        if (!is_repeat)
            g_array_append_val(campaign->rank_counts, count);
    }
    return *parts || refuse_input(error, "'np' needs a value");
}

static bool set_sites(Campaign *campaign, const struct setting *setting, const char *value,
                      GError **error)
{
    const char *names[SITE_COUNT + 2] = {[SITE_COUNT] = "all"};
    g_auto(GStrv) parts = g_strsplit(value, ",", -1);

    (void)setting;
    for (int site = 0; site < SITE_COUNT; site++)
        names[site] = site_specs[site].name;
    campaign->sites = 0;
    for (char **part = parts; *part; part++) {
        int site = choose_word("site", *part, names, error);
        if (site < 0)
            return false;
        campaign->sites |= site == SITE_COUNT ? (1U << SITE_COUNT) - 1 : 1U << site;
    }
    return *parts || refuse_input(error, "'sites' needs a value");
}

/* Written as in a rule, except that commas may join them too. */
static bool set_failing_ranks(Campaign *campaign, const struct setting *setting, const char *value,
                              GError **error)
{
    g_autofree struct rule_set *set = g_new(struct rule_set, 1);
    g_autofree char *rule = g_strdelimit(g_strconcat("alloc:ranks=", value, NULL), ",", '+');

    (void)setting;
    if (strchr(value, ';') || !rules_parse(set, rule))
        return refuse_input(error,
                            "bad ranks '%.60s'; use up to %d world ranks or ranges, such as 0,2-5",
                            value, MAX_RANK_RANGES);
    g_free(campaign->failing_ranks);
    campaign->failing_ranks = g_memdup(set->rules, sizeof *set->rules);
    return true;
}

static bool set_format(Campaign *campaign, const struct setting *setting, const char *value,
                       GError **error)
{
    static const char *const names[] = {"text", "json", "markdown", "sarif", "junit", "html", NULL};
    static renderer *const renderers[] = {render_text,  render_json,  render_markdown,
                                          render_sarif, render_junit, render_html};
    int index = choose_word(setting->name, value, names, error);

    campaign->render = renderers[MAX(index, 0)];
    return index >= 0;
}

static bool set_owner(Campaign *campaign, const struct setting *setting, const char *value,
                      GError **error)
{
    int index = choose_word(setting->name, value, owner_names, error);

    campaign->owner = index >= 0 ? owner_names[index] : NULL;
    return index >= 0;
}

static bool set_triggers(Campaign *campaign, const struct setting *setting, const char *value,
                         GError **error)
{
    g_auto(GStrv) words = g_strsplit(value, ",", -1);

    campaign->triggers = 0;
    for (char **word = words; *word; word++) {
        int index = choose_word(setting->name, *word, trigger_names + TRIGGER_NONE, error);
        if (index < 0)
            return false;
        campaign->triggers |= 1U << (index + TRIGGER_NONE);
    }
    return *words || refuse_input(error, "'trigger' needs a value");
}

enum {
    RUN = 1 << MODE_RUN,
    AUDIT = 1 << MODE_AUDIT,
    RULES = 1 << MODE_RULES,
    FINDS_POINTS = 1 << MODE_SWEEP | AUDIT,
    MANY = FINDS_POINTS | RULES,
    LAUNCHES = RUN | MANY,
    REPORTS = LAUNCHES | 1 << MODE_REPORT,
};

#define AT(member) offsetof(Campaign, member)

/* clang-format off */
const struct setting settings[] = {
    {"inject", 0, RUN, "RULE", "Fail a step, as in activate:call=MPI_Comm_dup; may be repeated", set_rule, 0},
    {"sites", 0, FINDS_POINTS, "A,B", "Sites to fail, or 'all' (default: see commfault sites)", set_sites, 0},
    {"calls", 0, FINDS_POINTS, "GLOB,GLOB", "Fail only these MPI functions; a glob after ! excludes", set_text, AT(calls)},
    {"ranks", 0, FINDS_POINTS, "LIST", "Fail only these world ranks, such as 0,2-5", set_failing_ranks, 0},
    {"repeats", 0, FINDS_POINTS, NULL, "Fail every pass of a loop, and skip none of an audit's points", set_switch, AT(tries_repeats)},
    {"distinct", 0, 1 << MODE_AUDIT, NULL, "Skip an allocation if every call on its stack has been failed", set_switch, AT(wants_distinct_points)},
    {"mpirun", 0, AUDIT | 1 << MODE_DOCTOR, "PATH", "The launcher of the Open MPI to test", set_text, AT(mpirun)},
    {"np", 0, AUDIT | RULES, "N", "Number of ranks (an audit's default: 4); N,M runs both", set_rank_counts, 0},
    {"valgrind", 0, LAUNCHES, NULL, "Run the ranks under Memcheck", set_switch, AT(uses_valgrind)},
    {"history", 0, LAUNCHES, NULL, "Replay findings to list their retains and releases", set_switch, AT(wants_history)},
    {"break", 0, RUN, "ID", "Replay the job, and stop a rank at the birth of this finding's object", set_text, AT(break_id)},
    {"as-test", 0, RUN | 1 << MODE_SWEEP, NULL, "Pass on the command's own exit status, and speak only if there is more to say", set_switch, AT(acts_as_test)},
    {"output", 'o', LAUNCHES | 1 << MODE_REPRODUCE, "DIR", "Where results go (default: commfault-out, or for a reproducer the current folder)", set_output, AT(output)},
    {"timeout", 0, LAUNCHES, "SECONDS", "Stop a launch after this long", set_seconds, AT(timeout)},
    {"budget", 0, 1 << MODE_SWEEP, "SECONDS", "Start no scenario after this long; --resume goes on", set_seconds, AT(budget)},
    {"dry-run", 0, MANY, NULL, "Run only without a fault, and list the fault points", set_switch, AT(is_dry_run)},
    {"jobs", 'j', LAUNCHES, "N", "Launches side by side (default: as many as fit the cores)", set_jobs, 0},
    {"fork", 0, MANY, NULL, "Fork the scenarios from one launch (an audit's default)", set_forking, 0},
    {"no-fork", 0, MANY, NULL, "Give each scenario a launch of its own", set_forking, 0},
    {"resume", 0, LAUNCHES, NULL, "Keep the finished scenarios of the same campaign", set_switch, AT(resumes)},
    {"shard", 0, MANY, "I/N", "Run the Ith of N parts, counting from 1", set_shard, 0},
    {"format", 0, 1 << MODE_REPORT, "NAME", "text, json, markdown, sarif, junit or html", set_format, 0},
    {"defect", 0, 1 << MODE_REPORT, "ID", "Show one defect in full, by its id or its number in the list", set_text, AT(defect)},
    {"baseline", 0, REPORTS, "DIR_OR_JSON", "Fail only on findings that are new or have grown", set_text, AT(baseline)},
    {"write-baseline", 0, REPORTS, "FILE", "Write a small baseline that is meant to be committed", set_text, AT(new_baseline)},
    {"diff", 0, LAUNCHES, "FILE", "A unified diff of the change: report which of its lines ran", set_text, AT(diff_file)},
    {"owner", 0, REPORTS, "WHO", "Count only the findings of this owner: application or mpi", set_owner, 0},
    {"trigger", 0, REPORTS, "LIST", "Count only the defects with these triggers: none, program, peer, resource", set_triggers, 0},
    {"under-test", 0, REPORTS, "GLOB,GLOB", "The modules or source paths that are your own code (default: the program, and all under the source root)", set_text, AT(under_test)},
    {"fail-on-warnings", 0, REPORTS, NULL, "Exit with 1 for warnings too", set_switch, AT(fails_on_warnings)},
    {"suppressions", 0, REPORTS, "FILE", "Set aside the findings that this file matches", set_text, AT(suppressions)},
    {"write-suppressions", 0, REPORTS, "FILE", "Write a new file that matches the current findings", set_text, AT(new_suppressions)},
    {"repository", 0, REPORTS, "URL", "With --commit, link frames to their lines", set_repository, AT(render_options.repository)},
    {"commit", 0, REPORTS, "SHA", "The commit that was built", set_text, AT(render_options.commit)},
    {"source-root", 0, REPORTS | 1 << MODE_REPRODUCE, "DIR", "Where sources are, and what paths are relative to (default: the current folder)", set_folder, AT(render_options.source_root)},
    {0},
};
/* clang-format on */

const struct setting *setting_named(const char *name)
{
    for (const struct setting *setting = settings; setting->name; setting++) {
        if (g_str_equal(setting->name, name) || (name[0] && name[0] == setting->letter && !name[1]))
            return setting;
    }
    return NULL;
}
