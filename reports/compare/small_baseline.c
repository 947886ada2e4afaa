#include "reports/compare/small_baseline.h"

#include "reports/compare/causes.h"
#include "reports/compare/occurrences.h"
#include "reports/model/frames.h"

static const char *escaped(const char *text)
{
    g_autofree char *word = g_uri_escape_string(text, ":@=,+", true);
    g_autoptr(GString) safe = g_string_new(word);

    replace_text(safe, "~", "%7E", 0);
    return text_of(safe->str);
}

static const char *mark_of(const Scenario *scenario)
{
    if (scenario->is_cut_short)
        return MARK_CUT_SHORT;
    if (scenario->outcome == OUTCOME_ERROR || scenario->outcome == OUTCOME_NOT_REACHED)
        return MARK_SKIPPED;
    if (scenario->ending && scenario->ending->how == HOW_HANG)
        return MARK_STOPPED;
    return scenario->is_aborted ? MARK_ABORTED : "";
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *sorted_and_joined(GPtrArray *texts, const char *separator)
{
    g_ptr_array_sort(texts, by_text);
    return texts_joined(texts, separator);
}

static const char *one_line(json_t *owned)
{
    g_autoptr(json_t) json = owned;
    g_autofree char *line = json_dumps(json, JSON_ENCODE_ANY);

    return text_of(line);
}

static const char *name_of(const Scenario *scenario)
{
    return scenario->point ?: scenario->id;
}

static const char *run_line(const Scenario *run, const GPtrArray *faults)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    for (guint index = 0; faults && index < faults->len; index++) {
        const Scenario *fault = faults->pdata[index];
        if (fault->point || fault->outcome != OUTCOME_NOT_REACHED)
            g_ptr_array_add(words,
                            (char *)text_printf("%s%s", escaped(name_of(fault)), mark_of(fault)));
    }
    EACH (const char *, point, run->skipped_points)
        g_ptr_array_add(words, (char *)text_printf("%s" MARK_SKIPPED, escaped(point)));
    return one_line(
        json_pack("{ss sI ss* ss* ss* ss* ss* ss*}", "id", run->id, "ranks",
                  (json_int_t)run->rank_count, "ended", *mark_of(run) ? mark_of(run) : NULL, "name",
                  run->id == intern(RUN_ID) ? scenario_label(run) : NULL, "part_of", run->part_of,
                  "call", run->part_of || run->site ? NULL : run->call, "sites",
                  run->searched_sites->len ? texts_joined(run->searched_sites, " ") : NULL,
                  "points", words->len ? sorted_and_joined(words, " ") : NULL));
}

static const char *run_lines(const Report *report)
{
    g_autoptr(GHashTable) faults =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    EACH (Scenario *, scenario, report->scenarios) {
        char *run = (char *)scenario->fault_free_run;
        if (!g_hash_table_contains(faults, run))
            g_hash_table_insert(faults, run, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(faults, run), scenario);
    }
    EACH (const Scenario *, scenario, report->scenarios) {
        if (!scenario->fault_free_run)
            g_ptr_array_add(
                lines,
                (char *)text_printf("\n  %s",
                                    run_line(scenario, g_hash_table_lookup(faults, scenario->id))));
    }
    return sorted_and_joined(lines, ",");
}

/* A path outside the source root is cut down to the file's name. */
static json_t *frame_json(const Frame *frame, const SourceLine *place)
{
    if (!frame)
        return NULL;
    bool is_place = place->file && g_str_equal(base_name(place->file), base_name(frame->file));
    const char *file =
        is_place && !g_path_is_absolute(place->file) ? place->file : base_name(frame->file);
    if (!frame->line)
        return json_pack("{ss* ss sI}", "function", frame->function, "module",
                         base_name(frame->module), "offset", (json_int_t)frame->offset);
    return json_pack("{ss* ss sI ss* ss*}", "function", frame->function, "file", file, "line",
                     (json_int_t)frame->line, "text", frame->text, "context", frame->context);
}

static const char *seen_in(const Cause *cause, GHashTable *ids)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    GHashTableIter each;

    g_hash_table_iter_init(&each, cause->counts);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        const Scenario *scenario = key;
        const char *run = scenario->fault_free_run;
        if (g_hash_table_remove(ids, scenario->id))
            g_ptr_array_add(words,
                            (char *)text_printf("%s%s%s*%" G_GINT64_FORMAT, run ? escaped(run) : "",
                                                run ? "/" : "", escaped(name_of(scenario)),
                                                cause_count_in(cause, scenario)));
    }
    return sorted_and_joined(words, " ");
}

/* There is a line for each place that the cause is blamed on. */
static void add_cause_lines(GPtrArray *lines, const Cause *cause, const Defect *defect)
{
    const Finding *finding = cause_finding(cause);
    bool is_mpi = finding->owner == OWNER_MPI;
    g_autoptr(Finding) whole = entity_new(&finding_schema);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);

    EACH (const Finding *, each, cause->findings) {
        whole->count += each->count;
        EACH (const Blame *, blame, each->blames)
            finding_add_blame(whole, blame);
        EACH (char *, id, each->scenarios)
            g_hash_table_add(ids, id);
    }
    for (guint index = MAX(is_mpi ? whole->blames->len : 1, 1); index-- > 0;) {
        const Blame *blame = index < whole->blames->len ? whole->blames->pdata[index] : NULL;
        g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
        for (guint at = 0; index > 0 && blame && at < blame->scenarios->len; at++) {
            if (g_hash_table_remove(ids, blame->scenarios->pdata[at]))
                g_hash_table_add(own, blame->scenarios->pdata[at]);
        }
        const Frame *shown = is_mpi ? first_exported_frame(finding->stack) : NULL;
        json_t *line = json_pack(
            "{ss ss* ss* sI ss* ss* sb so* so* ss* ss}", "kind", kind_names[finding->kind], "class",
            finding->class, "call", finding->call, "count", (json_int_t)whole->count, "symptom",
            is_mpi ? symptom_of(finding) : NULL, "mistake",
            blame && blame->mistake ? mistake_names[blame->mistake] : NULL, "after_fault",
            blame && blame->is_on_error_path, "place",
            frame_json(is_mpi && blame ? frame_at(blame->stack, 0) : recognised_frame(finding),
                       &defect->place),
            "shows_at", shown && shown->text ? frame_json(shown, &defect->place) : NULL, "key",
            is_mpi && blame ? lasting_place(blame) : NULL, "seen_in",
            seen_in(cause, index ? own : ids));
        if (index > 0 || finding->caused_by)
            json_object_set_new(line, index ? "other_cause" : "consequence", json_true());
        g_ptr_array_add(lines, (char *)text_printf("\n    %s", one_line(line)));
    }
}

static const char *defect_lines(const Report *report, const Defect *defect, GHashTable *by_id)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    EACH (const char *, id, defect->findings)
        g_ptr_array_add(findings, g_hash_table_lookup(by_id, id));
    g_autoptr(GPtrArray) causes = causes_of(report, findings);
    EACH (const Cause *, cause, causes)
        add_cause_lines(lines, cause, defect);
    return text_printf(
        "\n  {\"title\": %s,\n   \"id\": \"%s\", \"owner\": \"%s\", \"findings\": [%s]}",
        one_line(json_string(defect->title)), escaped(defect->id), owner_names[defect->owner],
        sorted_and_joined(lines, ","));
}

void small_baseline_write(GString *out, const Report *report)
{
    g_autoptr(GHashTable) by_id = findings_by_id(report->findings);
    g_autoptr(GPtrArray) defects = g_ptr_array_new();

    EACH (const Defect *, defect, report->defects)
        g_ptr_array_add(defects, (char *)defect_lines(report, defect, by_id));
    g_string_append_printf(out,
                           "{\"" SMALL_BASELINE_KEY "\": %d, \"revision\": %" G_GINT64_FORMAT
                           ",\n \"defects\": [%s\n ],\n \"runs\": [%s\n ]\n}\n",
                           SMALL_BASELINE_FORMAT, report->revision, sorted_and_joined(defects, ","),
                           run_lines(report));
}
