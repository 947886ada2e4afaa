#include "reports/compare/points.h"

struct run {
    const Scenario *scenario;
    PointGroup itself;
    GHashTable *groups; /* of its faults, by point */
};

struct PointIndex {
    bool uses_points;
    GHashTable *runs;    /* by id */
    GHashTable *by_case; /* the first of the runs that differ only in their number of ranks */
    PointGroup parts;    /* all the jobs and scopes of a `commfault run` */
};

static void group_free(void *group)
{
    g_ptr_array_unref(((PointGroup *)group)->scenarios);
    g_free(group);
}

static void run_free(void *data)
{
    struct run *run = data;

    g_ptr_array_unref(run->itself.scenarios);
    g_hash_table_unref(run->groups);
    g_free(run);
}

static const char *without_size(const char *id)
{
    const char *size = g_strrstr(id, "/np=");

    return size ? text_printf("%.*s", (int)(size - id), id) : id;
}

static const char *key_of(const PointIndex *index, const Scenario *fault)
{
    return index->uses_points && fault->point ? fault->point : without_size(fault->id);
}

static PointGroup *group_at(const struct run *run, const char *key)
{
    PointGroup *group = g_hash_table_lookup(run->groups, key);

    if (!group) {
        group = g_new(PointGroup, 1);
        *group = (PointGroup){g_ptr_array_new()};
        g_hash_table_insert(run->groups, (char *)key, group);
    }
    return group;
}

static void group_add(PointGroup *group, Scenario *scenario)
{
    if (scenario->outcome == OUTCOME_NOT_REACHED ||
        (scenario->outcome == OUTCOME_ERROR && !scenario->is_cut_short))
        group->skipped++;
    else
        g_ptr_array_add(group->scenarios, scenario);
}

static void add_run(PointIndex *index, Scenario *scenario)
{
    struct run *run = g_new(struct run, 1);

    *run = (struct run){
        scenario, {g_ptr_array_new()}, g_hash_table_new_full(NULL, NULL, NULL, group_free)};
    group_add(&run->itself, scenario);
    if (scenario->part_of)
        group_add(&index->parts, scenario);
    EACH (const char *, point, scenario->skipped_points)
        group_at(run, point)->skipped++;
    g_hash_table_insert(index->runs, (char *)scenario->id, run);
    if (!g_hash_table_contains(index->by_case, without_size(scenario->id)))
        g_hash_table_insert(index->by_case, (char *)without_size(scenario->id), run);
}

PointIndex *point_index_new(const Report *report, bool uses_points)
{
    PointIndex *index = g_new(PointIndex, 1);

    *index = (PointIndex){uses_points,
                          g_hash_table_new_full(NULL, NULL, NULL, run_free),
                          g_hash_table_new(NULL, NULL),
                          {g_ptr_array_new()}};
    EACH (Scenario *, scenario, report->scenarios) {
        if (!scenario->fault_free_run && !g_hash_table_contains(index->runs, scenario->id))
            add_run(index, scenario);
    }
    EACH (Scenario *, scenario, report->scenarios) {
        const struct run *run = g_hash_table_lookup(index->runs, scenario->fault_free_run);
        if (run)
            group_add(group_at(run, key_of(index, scenario)), scenario);
    }
    return index;
}

void point_index_free(PointIndex *index)
{
    g_hash_table_unref(index->runs);
    g_hash_table_unref(index->by_case);
    g_ptr_array_unref(index->parts.scenarios);
    g_free(index);
}

/* A test that is run alone is called "run", and goes by its name among others. */
static const struct run *find_run(const PointIndex *index, const Scenario *scenario)
{
    const struct run *alone = g_hash_table_lookup(index->runs, intern(RUN_ID));
    const struct run *run = g_hash_table_lookup(index->runs, scenario->id)
                                ?: g_hash_table_lookup(index->by_case, without_size(scenario->id));

    if (!run && scenario->id == intern(RUN_ID))
        run = g_hash_table_lookup(index->runs, scenario_label(scenario));
    if (!run && alone && scenario->part_of && scenario_label(alone->scenario) == scenario->id)
        run = alone;
    return run;
}

static enum standing standing_of(const PointGroup *group)
{
    return group->scenarios->len > 0 ? POINT_WAS_RUN : POINT_WAS_SKIPPED;
}

static bool was_searched(const struct run *other, const struct run *own, const Scenario *fault)
{
    EACH (const char *, site, own->scenario->searched_sites) {
        /* A site is followed by the ranks that it was failed on, if those were chosen. */
        if (fault->site && g_str_has_prefix(site, fault->site) &&
            strchr(":", site[strlen(fault->site)]))
            return g_ptr_array_find(other->scenario->searched_sites, site, NULL);
    }
    return false;
}

static void find_fault(struct counterpart *found, const Scenario *fault, const struct run *own,
                       const struct run *other, const PointIndex *index)
{
    const PointGroup *group = g_hash_table_lookup(other->groups, key_of(index, fault));
    bool was_looked_for = index->uses_points && fault->point && was_searched(other, own, fault);

    if (group) {
        found->group = group;
        found->standing = standing_of(group);
    } else if (other->scenario->is_cut_short && other->scenario->outcome != OUTCOME_NOT_REACHED) {
        found->standing = POINT_WAS_HIDDEN;
    } else if ((was_looked_for || fault->is_on_changed_line) &&
               standing_of(&other->itself) == POINT_WAS_RUN && !found->has_other_size &&
               !fault->depends_on_timing) {
        found->standing = POINT_IS_ABSENT;
    }
}

struct counterpart counterpart_of(const Scenario *scenario, const PointIndex *home,
                                  const PointIndex *other)
{
    static GPtrArray none;
    static const PointGroup empty = {&none};
    const struct run *own =
        g_hash_table_lookup(home->runs, scenario->fault_free_run ?: scenario->id);
    const struct run *run = own ? find_run(other, own->scenario) : NULL;
    struct counterpart found = {POINT_WAS_SKIPPED, &empty};

    if (run) {
        found.has_other_size = run->scenario->rank_count != own->scenario->rank_count &&
                               run->scenario->rank_count && own->scenario->rank_count;
        found.fault_free_run = scenario->fault_free_run ? run->scenario : NULL;
    }
    if (run && scenario->fault_free_run) {
        find_fault(&found, scenario, own, run, other);
    } else if (run || (scenario->id == intern(RUN_ID) && other->parts.scenarios->len > 0 &&
                       !scenario->name)) {
        /* A program may have been given scopes, or have lost them. */
        found.group = run ? &run->itself : &other->parts;
        found.standing = standing_of(found.group);
    } else if (!scenario->fault_free_run &&
               (scenario->part_of || !scenario->call || scenario->site)) {
        /* It is a test, and not a case of the audit that --calls has left out. */
        found.standing = POINT_IS_ABSENT;
    }
    return found;
}

bool points_share_lines(const Scenario *one, const Scenario *other)
{
    return one->point && other->point &&
           strncmp(one->point, other->point, strcspn(one->point, ".")) == 0;
}
