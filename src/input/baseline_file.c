#include "src/input/baseline_file.h"

#include "reports/compare/small_baseline.h"

struct reader {
    Report *report;
    GHashTable *scenarios; /* a list for each word, with its run's in front */
    GHashTable *uses;      /* each symptom with each scenario that has it */
};

static const char *text_at(const json_t *object, const char *key)
{
    return text_of(json_string_value(json_object_get(object, key)));
}

static gint64 number_at(const json_t *object, const char *key)
{
    return CLAMP(json_integer_value(json_object_get(object, key)), 0, G_MAXINT32);
}

static const char *unescaped(const char *word, size_t length)
{
    g_autofree char *text = g_uri_unescape_segment(word, word + length, NULL);

    return text_of(text ?: "?");
}

static Scenario *add_scenario(const struct reader *reader, const char *run, const char *name,
                              const char *mark)
{
    Scenario *scenario = entity_append_new(reader->report->scenarios, &scenario_schema);
    char *key = (char *)text_printf("%s\n%s", run ?: "", name);

    if (!g_hash_table_contains(reader->scenarios, key))
        g_hash_table_insert(reader->scenarios, key, g_ptr_array_new());
    GPtrArray *alike = g_hash_table_lookup(reader->scenarios, key);
    g_ptr_array_add(alike, scenario);
    scenario->id = name;
    scenario->fault_free_run = run;
    if (run && strchr(name, '@')) {
        scenario->point = name;
        scenario->id = text_printf("%s/%s/%u", run, name, alike->len);
    }
    scenario->site = run ? text_printf("%.*s", (int)strcspn(name, "@:"), name) : NULL;
    scenario->outcome = g_str_equal(mark, MARK_SKIPPED) ? OUTCOME_NOT_REACHED : OUTCOME_CLEAN;
    scenario->is_cut_short = g_str_equal(mark, MARK_CUT_SHORT);
    scenario->is_aborted = g_str_equal(mark, MARK_ABORTED);
    if (g_str_equal(mark, MARK_STOPPED)) {
        scenario->ending = entity_new(&ending_schema);
        scenario->ending->how = HOW_HANG;
    }
    return scenario;
}

static bool read_run(const struct reader *reader, const json_t *json, GError **error)
{
    g_auto(GStrv) sites = g_strsplit(text_at(json, "sites") ?: "", " ", -1);
    g_auto(GStrv) points = g_strsplit(text_at(json, "points") ?: "", " ", -1);

    if (!text_at(json, "id"))
        return refuse_input(error, "a run has no id");
    Scenario *run = add_scenario(reader, NULL, text_at(json, "id"), text_at(json, "ended") ?: "");
    run->rank_count = number_at(json, "ranks");
    run->name = text_at(json, "name") == run->id ? NULL : text_at(json, "name");
    run->part_of = text_at(json, "part_of");
    run->call = text_at(json, "call");
    texts_add_all(run->searched_sites, (const char *const *)sites);
    for (char **word = points; *word; word++) {
        size_t length = strcspn(*word, MARK_CUT_SHORT MARK_STOPPED MARK_ABORTED MARK_SKIPPED);
        add_scenario(reader, run->id, unescaped(*word, length), *word + length)->rank_count =
            run->rank_count;
    }
    return true;
}

static void add_frame(GPtrArray *stack, const json_t *json, enum owner owner, bool is_exported)
{
    if (json)
        *(Frame *)entity_append_new(stack, &frame_schema) =
            (Frame){text_at(json, "function"),
                    text_at(json, "file"),
                    number_at(json, "line"),
                    text_at(json, "module"),
                    number_at(json, "offset"),
                    owner == OWNER_MPI ? ORIGIN_MPI : ORIGIN_PROGRAM,
                    is_exported,
                    .text = text_at(json, "text"),
                    .context = text_at(json, "context")};
}

/* Of the scenarios of one point, the finding goes to one that ran and does not have it yet. */
static bool add_occurrence(const struct reader *reader, Finding *finding, const char *word,
                           GError **error)
{
    const char *name = strchr(word, '/') ? strchr(word, '/') + 1 : word;
    size_t length = strcspn(name, "*");
    const char *key = text_printf("%s\n%s", unescaped(word, (size_t)MAX(name - word - 1, 0)),
                                  unescaped(name, length));
    const GPtrArray *alike = g_hash_table_lookup(reader->scenarios, key);
    gint64 count =
        CLAMP(g_ascii_strtoll(name + length + (name[length] != '\0'), NULL, 10), 1, G_MAXINT32);

    if (!alike)
        return refuse_input(error, "'%.80s' is not among the runs", word);
    for (int takes_any = 0; takes_any <= 1; takes_any++) {
        EACH (Scenario *, scenario, alike) {
            char *use =
                (char *)text_printf("%s %s", finding->fingerprint ?: finding->id, scenario->id);
            if (g_hash_table_contains(reader->uses, use) ||
                (!takes_any && (scenario->outcome == OUTCOME_NOT_REACHED ||
                                scenario->is_cut_short != finding_is_fatal(finding))))
                continue;
            g_hash_table_add(reader->uses, use);
            g_ptr_array_add(scenario->findings, (char *)finding->id);
            g_array_append_val(scenario->most_per_rank, count);
            g_ptr_array_add(finding->scenarios, (char *)scenario->id);
            scenario->call = scenario->fault_free_run && finding->owner == OWNER_MPI
                                 ? finding->call
                                 : scenario->call;
            finding->most_per_rank = MAX(finding->most_per_rank, count);
            return true;
        }
    }
    return true;
}

static int index_among(const char *name, const char *const *names)
{
    for (int index = 0; name && names[index]; index++) {
        if (g_str_equal(names[index], name))
            return index;
    }
    return -1;
}

static bool read_finding(const struct reader *reader, const json_t *defect, const json_t *json,
                         GError **error)
{
    int kind = index_among(text_at(json, "kind"), kind_names);
    int owner = index_among(text_at(defect, "owner"), owner_names);
    g_auto(GStrv) words = g_strsplit(text_at(json, "seen_in") ?: "", " ", -1);

    if (kind < 0 || owner < 0 || !text_at(defect, "id"))
        return refuse_input(error, "a defect needs an id and an owner, and each finding a kind");
    Finding *finding = entity_append_new(reader->report->findings, &finding_schema);
    finding->defect = text_at(defect, "id");
    finding->id = short_hash(text_printf("%s/%u", finding->defect, reader->report->findings->len));
    finding->kind = kind;
    finding->owner = owner;
    finding->class = text_at(json, "class");
    finding->call = text_at(json, "call");
    finding->fingerprint = text_at(json, "symptom");
    bool is_secondary =
        json_object_get(json, "other_cause") || json_object_get(json, "consequence");
    finding->caused_by = is_secondary ? finding->defect : NULL;
    finding->count = json_object_get(json, "other_cause") ? 0 : number_at(json, "count");
    add_frame(finding->stack, json_object_get(json, "shows_at"), owner, true);
    for (char **word = words; *word; word++) {
        if (!add_occurrence(reader, finding, *word, error))
            return false;
    }
    Blame *blame = entity_append_new(finding->blames, &blame_schema);
    blame->key = text_at(json, "key") ?: finding->defect;
    blame->mistake = MAX(index_among(text_at(json, "mistake"), mistake_names), 0);
    blame->is_on_error_path = json_is_true(json_object_get(json, "after_fault"));
    add_frame(blame->stack, json_object_get(json, "place"), owner, false);
    g_ptr_array_extend(blame->scenarios, finding->scenarios, NULL, NULL);
    return true;
}

Report *small_baseline_read(const json_t *json, GError **error)
{
    g_autoptr(Report) report = entity_new(&report_schema);
    g_autoptr(GHashTable) scenarios =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    struct reader reader = {report, scenarios, uses};
    size_t index;
    size_t inner;
    const json_t *item;
    const json_t *finding;

    if (number_at(json, SMALL_BASELINE_KEY) != SMALL_BASELINE_FORMAT) {
        refuse_input(error, "this baseline has a newer format; upgrade commfault");
        return NULL;
    }
    report->revision = number_at(json, "revision");
    json_array_foreach (json_object_get(json, "runs"), index, item) {
        if (!read_run(&reader, item, error))
            return NULL;
    }
    json_array_foreach (json_object_get(json, "defects"), index, item) {
        json_array_foreach (json_object_get(item, "findings"), inner, finding) {
            if (read_finding(&reader, item, finding, error))
                continue;
            g_prefix_error(error, "defect %zu: ", index + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&report);
}
