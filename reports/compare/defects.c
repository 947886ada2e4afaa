#include "reports/compare/defects.h"

#include "reports/compare/triggers.h"
#include "reports/model/frames.h"
#include "reports/model/titles.h"
#include "reports/stored/older_baselines.h"

#define NO_LINES_NOTE "There are no line numbers, so a static function near this one may be meant."

/* Open MPI's developers think in steps, and a program's authors in MPI calls. */
static const char *failure_text(const GPtrArray *scenario_ids, const Finding *finding,
                                GHashTable *scenarios)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    enum owner owner = finding->owner;

    EACH (const char *, id, scenario_ids) {
        const Scenario *scenario = g_hash_table_lookup(scenarios, id);
        if (scenario && scenario->site)
            texts_add_once(names, owner == OWNER_APPLICATION || scenario->site == intern("mpi_call")
                                      ? scenario->call
                                      : scenario->site);
    }
    if (names->len > 2)
        return owner == OWNER_APPLICATION ? "an MPI call" : "a step";
    if (names->len == 1 && g_ptr_array_index(names, 0) == intern("alloc"))
        return "an allocation";
    return names->len ? texts_joined(names, " or ") : NULL;
}

static SourceLine line_of(const Frame *frame)
{
    return (SourceLine){frame_function(frame), frame->line ? frame->file : NULL, frame->line,
                        frame->module, frame->offset};
}

/* A nameless function goes by the name of its nearest caller that has one. */
static SourceLine place_of(const Blame *blame, const Finding *finding)
{
    const Frame *frame = frame_at(blame->stack, 0);
    SourceLine place = frame ? line_of(frame) : (SourceLine){0};

    place.function = first_function_name(blame->stack);
    if (!place.function)
        place.function = finding->call;
    return place;
}

/* A finding without a blame is shown where its own stack begins. */
static Blame *blame_from_stack(const Finding *finding)
{
    Blame *blame = entity_new(&blame_schema);

    EACH (const Frame *, frame, finding->stack) {
        if (!frame_is_in_workload(frame) &&
            (finding->owner == OWNER_APPLICATION || frame->origin == ORIGIN_MPI))
            g_ptr_array_add(blame->stack, entity_ref(frame));
    }
    blame->is_on_error_path = finding->path != NULL;
    blame->replay = finding->replay;
    g_ptr_array_extend(blame->scenarios, finding->scenarios, NULL, NULL);
    return blame;
}

static void add_other_causes(Defect *defect, const Finding *finding, GHashTable *known_keys,
                             GHashTable *scenarios)
{
    EACH (const Blame *, blame, finding->blames) {
        if (!g_hash_table_add(known_keys, (char *)blame->key) || index_blame == 0)
            continue;
        SourceLine *cause = entity_append_new(defect->other_causes, &source_line_schema);
        *cause = place_of(blame, finding);
        cause->title =
            blame_title(blame, finding, failure_text(blame->scenarios, finding, scenarios));
    }
}

static void describe_place(Defect *defect, const Blame *blame, const Finding *lead)
{
    defect->place = place_of(blame, lead);
    defect->rule = blame->rule;
    defect->variable = blame->variable;
    defect->released_by =
        blame->mistake == MISTAKE_NOT_FREED && blame->is_on_error_path ? lead->released_by : NULL;
    defect->replay = blame->replay ? blame->replay : lead->replay;
    defect->is_on_error_path = blame->is_on_error_path;
    EACH (const Frame *, frame, blame->way_out) {
        SourceLine *line = entity_append_new(defect->way_out, &source_line_schema);
        *line = line_of(frame);
        line->function = defect->place.function;
    }
    texts_add_once(defect->notes, blame->note);
    if (defect->place.module && !defect->place.line)
        texts_add_once(defect->notes, text_of(NO_LINES_NOTE));
}

static void describe(Defect *defect, const GPtrArray *findings, GHashTable *scenarios)
{
    const Finding *lead = g_ptr_array_index(findings, 0);
    Blame *blame =
        lead->blames->len ? entity_ref(g_ptr_array_index(lead->blames, 0)) : blame_from_stack(lead);
    g_autoptr(GHashTable) known_keys = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) scenario_ids = g_ptr_array_new();

    defect->kind = lead->kind;
    defect->class = lead->class;
    defect->owner = lead->owner;
    defect->is_owner_unknown = lead->is_owner_unknown;
    describe_place(defect, blame, lead);
    EACH (const Finding *, finding, findings) {
        g_ptr_array_add(defect->findings, (char *)finding->id);
        if (finding->caused_by && finding != lead)
            continue;
        const Blame *own = finding->blames->len ? g_ptr_array_index(finding->blames, 0) : blame;
        defect->count += finding->count;
        defect->baseline_count += finding->baseline_count;
        texts_add_once(defect->calls, finding->call);
        g_ptr_array_extend(scenario_ids, own->scenarios, NULL, NULL);
        defect_add_triggers(defect, own, scenarios);
        EACH (const Blame *, other, finding->blames) {
            if (other == own || other->key != own->key)
                continue;
            g_ptr_array_extend(scenario_ids, other->scenarios, NULL, NULL);
            defect_add_triggers(defect, other, scenarios);
        }
        add_other_causes(defect, finding, known_keys, scenarios);
    }
    EACH (const char *, id, scenario_ids) {
        const Scenario *scenario = g_hash_table_lookup(scenarios, id);
        texts_add_once(defect->sites, scenario ? scenario->site : NULL);
    }
    defect->title = blame_title(blame, lead, failure_text(scenario_ids, lead, scenarios));
    entity_unref(blame);
}

/* The change that all the findings share, or else `mixed`. */
static enum change shared_change(const GPtrArray *findings, enum change mixed)
{
    enum change first = ((const Finding *)g_ptr_array_index(findings, 0))->change;

    return count_changes(findings, first) == findings->len ? first : mixed;
}

/* A finding that could not be compared says nothing about its defect. */
static enum change change_of_present(const GPtrArray *findings)
{
    enum change worst = CHANGE_NOT_COMPARED;

    EACH (const Finding *, finding, findings)
        worst = MIN(worst, finding->change);
    bool was_known =
        count_changes(findings, CHANGE_GROWN) + count_changes(findings, CHANGE_UNCHANGED) > 0;
    return worst == CHANGE_NEW && was_known ? CHANGE_GROWN : worst;
}

static int severity(const Defect *defect)
{
    static const int by_kind[KIND_COUNT] = {[KIND_USE_AFTER_FREE] = 0,
                                            [KIND_MEMORY_ERROR] = 0,
                                            [KIND_OVER_RELEASE] = 1,
                                            [KIND_WRONG_RESULT] = 2,
                                            [KIND_CRASH] = 3,
                                            [KIND_HANG] = 4,
                                            [KIND_SWALLOWED_ERROR] = 5,
                                            [KIND_BAD_ERROR_RETURN] = 5,
                                            [KIND_LEAK] = 6,
                                            [KIND_REF_LEAK] = 6,
                                            [KIND_HEAP_LEAK] = 6};

    return by_kind[defect->kind];
}

/* What is worse than in the baseline comes first, then what takes least to bring about,
 * then the gravest, and among equals the larger. The sort is stable,
 * so ties keep the findings' order. */
static int worst_first(const void *left, const void *right)
{
    const Defect *first = *(Defect *const *)left;
    const Defect *second = *(Defect *const *)right;

    if (defect_fails(first) != defect_fails(second))
        return defect_fails(second) - defect_fails(first);
    if (first->trigger != second->trigger)
        return (int)first->trigger - (int)second->trigger;
    if (severity(first) != severity(second))
        return severity(first) - severity(second);
    return (first->count < second->count) - (first->count > second->count);
}

/* Appends an empty defect for each id. The result maps the id to its findings, causes first. */
static GHashTable *group(const GPtrArray *findings, GPtrArray *defects)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    g_ptr_array_set_size(defects, 0);
    for (int takes_consequences = 0; takes_consequences <= 1; takes_consequences++) {
        EACH (Finding *, finding, findings) {
            if ((finding->caused_by != NULL) != takes_consequences)
                continue;
            if (!g_hash_table_contains(groups, finding_defect_id(finding))) {
                g_hash_table_insert(groups, (char *)finding_defect_id(finding), g_ptr_array_new());
                ((Defect *)entity_append_new(defects, &defect_schema))->id =
                    finding_defect_id(finding);
            }
            g_ptr_array_add(g_hash_table_lookup(groups, finding_defect_id(finding)), finding);
        }
    }
    return groups;
}

void report_gather_defects(Report *report)
{
    g_autoptr(GHashTable) scenarios = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) present = group(report->findings, report->defects);
    g_autoptr(GPtrArray) gone_defects = entity_list_new();
    g_autoptr(GHashTable) gone = group(report->gone, gone_defects);

    EACH (Scenario *, scenario, report->scenarios)
        g_hash_table_insert(scenarios, (char *)scenario->id, scenario);
    EACH (Defect *, defect, report->defects) {
        const GPtrArray *findings = g_hash_table_lookup(present, defect->id);
        describe(defect, findings, scenarios);
        texts_add_once(defect->notes, first_release_note(report));
        defect->change = change_of_present(findings);
        if (defect->change == CHANGE_NEW && g_hash_table_contains(gone, defect->id))
            defect->change = CHANGE_GROWN;
    }
    g_ptr_array_set_size(report->gone_defects, 0);
    EACH (Defect *, defect, gone_defects) {
        const GPtrArray *findings = g_hash_table_lookup(gone, defect->id);
        if (g_hash_table_contains(present, defect->id))
            continue;
        describe(defect, findings, scenarios);
        defect->trigger = TRIGGER_UNKNOWN; /* its scenarios are the baseline's */
        defect->scenario = NULL;
        defect->change = shared_change(findings, CHANGE_NOT_COMPARED);
        g_ptr_array_add(report->gone_defects, entity_ref(defect));
    }
    g_ptr_array_sort(report->defects, worst_first);
    g_ptr_array_sort(report->gone_defects, worst_first);
}
