#include "reports/compare/merge.h"

#include "reports/model/identity.h"

struct merger {
    Report *report;
    GHashTable *without_fault;     /* for the id of each such run, its findings by dedup key */
    GHashTable *fault_free_losses; /* likewise */
    GHashTable *findings;          /* by dedup key */
    /* The dedup keys of findings that a run without a fault showed in the very call it tests. */
    GHashTable *reported_by_own_case;
    GHashTable *warnings; /* their dedup keys */
    GHashTable *part_ids; /* how many parts have asked for each id */
    GHashTable *releases; /* the function of each Release, by its birth */
};

/* Open MPI may lose the same object on its success path and on its error path, for reasons that
 * need different edits. */
static bool is_on_mpi_error_path(const Finding *finding)
{
    return finding->owner == OWNER_MPI && finding_blame(finding) &&
           finding_blame(finding)->is_on_error_path;
}

static bool is_among(GHashTable *by_scenario, const Scenario *scenario, const Finding *finding)
{
    GHashTable *by_key = g_hash_table_lookup(by_scenario, scenario->fault_free_run);
    const Finding *known = by_key ? g_hash_table_lookup(by_key, finding->dedup_key) : NULL;

    return known && finding->most_per_rank <= known->most_per_rank;
}

static bool is_known_without_fault(const struct merger *merger, const Scenario *scenario,
                                   const Finding *finding)
{
    return is_among(merger->fault_free_losses, scenario, finding) ||
           (is_among(merger->without_fault, scenario, finding) && !is_on_mpi_error_path(finding));
}

/* An audit case makes other MPI calls to set itself up. A finding in one of those is left out here
 * if the case that tests that call reports it too. */
static bool belongs_to_set_up(const struct merger *merger, const Scenario *scenario,
                              const Finding *finding)
{
    return !scenario->site && scenario->call && finding->call != scenario->call &&
           g_hash_table_contains(merger->reported_by_own_case, finding->dedup_key);
}

static void add_blames(Finding *merged, const Finding *finding, const Scenario *scenario)
{
    /* Where it merely follows from another finding, it says nothing about a place of its own. */
    if (finding->caused_by && !merged->caused_by)
        return;
    if (merged->caused_by && !finding->caused_by) {
        merged->caused_by = NULL;
        g_ptr_array_set_size(merged->blames, 0);
    }
    EACH (const Blame *, blame, finding->blames) {
        Blame *seen = entity_copy(blame);
        seen->replay = scenario->replay;
        seen->count = finding->count;
        g_array_append_vals(seen->ranks, finding->ranks->data, finding->ranks->len);
        g_ptr_array_add(seen->scenarios, (char *)scenario->id);
        finding_add_blame(merged, seen);
        entity_unref(seen);
    }
}

static void add_finding(struct merger *merger, Scenario *scenario, const Finding *finding)
{
    Finding *merged = g_hash_table_lookup(merger->findings, finding->dedup_key);
    gint64 revision = MAX(finding->revision, scenario->revision);

    if (!merged) {
        merged = entity_copy(finding);
        merged->revision = revision;
        g_ptr_array_set_size(merged->blames, 0);
        merged->replay = scenario->replay;
        merged->path = scenario->path;
        if (finding->kind == KIND_LEAK)
            merged->released_by = g_hash_table_lookup(
                merger->releases, birth_key(finding->class, finding->owner, finding->stack));
        g_ptr_array_add(merger->report->findings, merged);
        g_hash_table_insert(merger->findings, (char *)finding->dedup_key, merged);
    } else if (scenario->part_of) {
        /* Jobs lose objects of their own, whereas a campaign's scenarios repeat one job. */
        merged->count += finding->count;
        merged->most_per_rank = MAX(merged->most_per_rank, finding->most_per_rank);
        g_array_append_vals(merged->ranks, finding->ranks->data, finding->ranks->len);
        ranks_normalize(merged->ranks);
    }
    merged->revision = MIN(merged->revision, revision);
    merged->is_owner_unknown &= finding->is_owner_unknown;
    add_blames(merged, finding, scenario);
    g_ptr_array_add(merged->scenarios, (char *)scenario->id);
    g_ptr_array_add(scenario->findings, (char *)finding->dedup_key);
    g_array_append_val(scenario->most_per_rank, finding->most_per_rank);
}

/* A warning is listed once, for the first scenario that had it. */
static void add_warnings(struct merger *merger, const Report *result)
{
    EACH (const Finding *, warning, result->warnings) {
        if (!g_hash_table_add(merger->warnings, (char *)warning->dedup_key))
            continue;
        Finding *merged = entity_copy(warning);
        merged->replay = result_scenario(result)->replay;
        merged->revision = result_scenario(result)->revision;
        g_ptr_array_add(merger->report->warnings, merged);
    }
}

static const char *unique_id(struct merger *merger, const char *id)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(merger->part_ids, id)) + 1;

    g_hash_table_insert(merger->part_ids, (char *)id, GUINT_TO_POINTER(count));
    return count == 1 ? id : unique_id(merger, text_printf("%s #%u", id, count));
}

static void add_scenario(struct merger *merger, const Report *result)
{
    Scenario *scenario = entity_copy(result_scenario(result));

    if (scenario->part_of)
        scenario->id = unique_id(merger, scenario->id);
    g_ptr_array_add(merger->report->scenarios, scenario);
    g_ptr_array_set_size(scenario->findings, 0);
    g_array_set_size(scenario->most_per_rank, 0);
    EACH (const Finding *, finding, result->findings) {
        if (!is_known_without_fault(merger, scenario, finding) &&
            !belongs_to_set_up(merger, scenario, finding))
            add_finding(merger, scenario, finding);
    }
    if (scenario->outcome == OUTCOME_FINDINGS && scenario->findings->len == 0)
        scenario->outcome = OUTCOME_CLEAN;
}

static void add_result(struct merger *merger, const Report *result)
{
    EACH (const Release *, release, result->releases)
        g_hash_table_insert(merger->releases, (char *)release->birth, (char *)release->function);
    if (result->parts->len == 0)
        add_scenario(merger, result);
    EACH (const Report *, part, result->parts)
        add_result(merger, part);
    g_ptr_array_extend(merger->report->problems, result->problems, NULL, NULL);
    merger->report->has_failed_test |= result->has_failed_test;
    entity_append_all(merger->report->live, result->live);
    add_warnings(merger, result);
    EACH (const char *, limit, result->limits)
        texts_add_once(merger->report->limits, limit);
    merger->report->revision = MAX(merger->report->revision, result->revision);
    merger->report->has_checked_heap |= result->has_checked_heap;
    if (!merger->report->version)
        merger->report->version = result->version;
    if (!merger->report->mpi_version)
        merger->report->mpi_version = result->mpi_version;
    if (!merger->report->mpi_library)
        merger->report->mpi_library = result->mpi_library;
    EACH (const char *, program, result->programs)
        texts_add_once(merger->report->programs, program);
}

/* Growing leaks come first, the largest at the top, because they can eventually kill a job. The
 * other findings keep the order of their scenarios. */
static int growing_first(const void *left, const void *right)
{
    const Finding *first = *(Finding *const *)left;
    const Finding *second = *(Finding *const *)right;

    if (first->is_growing && second->is_growing)
        return (first->count < second->count) - (first->count > second->count);
    return second->is_growing - first->is_growing;
}

static GHashTable *findings_by_key(const GPtrArray *findings)
{
    GHashTable *by_key = g_hash_table_new(NULL, NULL);

    EACH (Finding *, finding, findings)
        g_hash_table_insert(by_key, (char *)finding->dedup_key, finding);
    return by_key;
}

Report *report_merge(const GPtrArray *results)
{
    g_autoptr(GHashTable) by_scenario =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) fault_free_losses =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) by_dedup_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reported_by_own_case = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) warnings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) part_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) releases = g_hash_table_new(NULL, NULL);
    struct merger merger = {
        entity_new(&report_schema), by_scenario, fault_free_losses, by_dedup_key,
        reported_by_own_case,       warnings,    part_ids,          releases};

    EACH (Report *, result, results) {
        const Scenario *scenario = result_scenario(result);
        if (!scenario->fault_free_run) {
            g_hash_table_insert(by_scenario, (char *)scenario->id,
                                findings_by_key(result->findings));
            g_hash_table_insert(fault_free_losses, (char *)scenario->id,
                                findings_by_key(result->fault_free_losses));
        }
        EACH (const Finding *, finding, result->findings) {
            if (!scenario->site && finding->call == scenario->call)
                g_hash_table_add(reported_by_own_case, (char *)finding->dedup_key);
        }
    }
    EACH (const Report *, result, results)
        add_result(&merger, result);
    findings_assign_ids(merger.report->findings);
    findings_assign_ids(merger.report->live);
    findings_assign_ids(merger.report->warnings);
    EACH (Scenario *, scenario, merger.report->scenarios) {
        EACH (const char *, dedup_key, scenario->findings) {
            const Finding *finding = g_hash_table_lookup(by_dedup_key, dedup_key);
            g_ptr_array_index(scenario->findings, index_dedup_key) = (char *)finding->id;
        }
    }
    EACH (Finding *, finding, merger.report->findings) {
        const Finding *cause = g_hash_table_lookup(by_dedup_key, finding->caused_by);
        finding->caused_by = cause ? cause->id : NULL;
    }
    g_ptr_array_sort(merger.report->findings, growing_first);
    g_ptr_array_sort(merger.report->live, growing_first);
    return merger.report;
}
