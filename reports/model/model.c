#include "reports/model/model.h"

#include "common/ledger_format.h"

json_t *report_to_json(const Report *report)
{
    json_t *json =
        json_pack("{si s{ss?}}", "format", REPORT_FORMAT, "mpi", "version", report->mpi_version);

    json_object_update_new(json, entity_to_json(report));
    return json;
}

static const char *broken_reference(const Report *report)
{
    const GPtrArray *lists[] = {report->findings, report->gone, report->suppressed,
                                report->set_aside, report->warnings};

    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        EACH (const Finding *, finding, lists[list]) {
            if (!finding->id)
                return "a finding has no id";
        }
    }
    EACH (const Report *, part, report->parts) {
        const char *problem =
            part->scenarios->len == 1 ? broken_reference(part) : "a part must have one scenario";
        if (problem)
            return problem;
    }
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);
    EACH (const Scenario *, scenario, report->scenarios) {
        if (!scenario->id)
            return "a scenario has no id";
        EACH (const char *, id, scenario->findings) {
            if (!g_hash_table_contains(findings, id))
                return "a scenario names a finding that is not there";
        }
    }
    return NULL;
}

Report *report_from_json(const json_t *json, GError **error)
{
    json_int_t format = json_integer_value(json_object_get(json, "format"));

    if (format != REPORT_FORMAT) {
        refuse_input(error, "%s",
                     format > REPORT_FORMAT ? "this report has a newer format; upgrade commfault"
                                            : "this is not a commfault report");
        return NULL;
    }
    g_autoptr(Report) report = entity_from_json(&report_schema, json, error);
    if (!report)
        return NULL;
    const char *problem = broken_reference(report);
    if (problem) {
        refuse_input(error, "%s", problem);
        return NULL;
    }
    report->mpi_version =
        text_of(json_string_value(json_object_get(json_object_get(json, "mpi"), "version")));
    return g_steal_pointer(&report);
}

GHashTable *findings_by_id(const GPtrArray *findings)
{
    GHashTable *table = g_hash_table_new(NULL, NULL);

    EACH (Finding *, finding, findings)
        g_hash_table_insert(table, (char *)finding->id, finding);
    return table;
}

static int by_value(const void *left, const void *right)
{
    return (*(const gint64 *)left > *(const gint64 *)right) -
           (*(const gint64 *)left < *(const gint64 *)right);
}

void ranks_normalize(GArray *ranks)
{
    guint kept = 0;

    g_array_sort(ranks, by_value);
    for (guint index = 0; index < ranks->len; index++) {
        gint64 rank = g_array_index(ranks, gint64, index);
        if (kept == 0 || g_array_index(ranks, gint64, kept - 1) != rank)
            g_array_index(ranks, gint64, kept++) = rank;
    }
    g_array_set_size(ranks, kept);
}

void tally_add(GPtrArray *tallies, const char *class, gint64 count)
{
    EACH (Tally *, tally, tallies) {
        if (g_str_equal(tally->class, class)) {
            tally->count += count;
            return;
        }
    }
    if (count)
        *(Tally *)entity_append_new(tallies, &tally_schema) = (Tally){text_of(class), count};
}

void add_labelled_stack(GPtrArray *list, const char *label, const GPtrArray *stack)
{
    LabelledStack *labelled = entity_append_new(list, &labelled_stack_schema);

    labelled->label = text_of(label);
    entity_append_all(labelled->stack, stack);
}

guint report_count_outcomes(const Report *report, enum outcome outcome)
{
    guint count = 0;

    EACH (const Scenario *, scenario, report->scenarios)
        count += scenario->outcome == outcome;
    return count;
}

guint count_changes(const GPtrArray *findings, enum change change)
{
    guint count = 0;

    EACH (const Finding *, finding, findings)
        count += finding->change == change;
    return count;
}

bool finding_fails(const Finding *finding)
{
    return finding->change <= CHANGE_GROWN;
}

const char *scenario_label(const Scenario *scenario)
{
    if (scenario->name || scenario->command->len == 0)
        return scenario->name ? scenario->name : scenario->id;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    /* Folders differ between checkouts, and a baseline has to match in all of them. */
    EACH (const char *, word, scenario->command)
        g_ptr_array_add(words, (char *)(index_word == 0 || *word == '/' ? base_name(word) : word));
    return texts_joined(words, " ");
}

bool report_has_failures(const Report *report)
{
    EACH (const Finding *, finding, report->findings) {
        if (finding_fails(finding))
            return true;
    }
    EACH (const Finding *, warning, report->warnings) {
        if (report->fails_on_warnings && finding_fails(warning))
            return true;
    }
    return false;
}

bool report_is_inconclusive(const Report *report)
{
    guint unjudged = report_count_outcomes(report, OUTCOME_NOT_REACHED) +
                     report_count_outcomes(report, OUTCOME_ERROR);

    EACH (const Scenario *, scenario, report->scenarios) {
        if (scenario_is_inconclusive(scenario))
            return true;
    }
    return report->problems->len > 0 || unjudged == report->scenarios->len;
}

enum exit_status report_exit_status(const Report *report)
{
    if (report_is_inconclusive(report))
        return EXIT_INCONCLUSIVE;
    return report_has_failures(report) ? EXIT_FINDINGS : EXIT_CLEAN;
}

const char *why_no_history(const Finding *finding)
{
    if (!finding->class || finding->kind == KIND_WRONG_RESULT)
        return "None: this finding is not about a reference count.";
    if (!class_is_counted(class_from_name(finding->class)))
        return "None: only the handles of this class are followed, not its reference counts.";
    if (finding->holders->len > 0 && finding->kind == KIND_LEAK)
        return "None: the stacks show what holds it.";
    if (finding->owner == OWNER_APPLICATION &&
        (finding->kind == KIND_LEAK || finding->kind == KIND_REF_LEAK))
        return "None: the program took this handle once, where its stack shows, and never freed "
               "it.";
    return NULL;
}

static gint64 blamed_line(const Blame *blame)
{
    return blame->stack->len ? ((const Frame *)blame->stack->pdata[0])->line : 0;
}

void finding_add_blame(Finding *finding, const Blame *blame)
{
    EACH (Blame *, known, finding->blames) {
        if (known->key == blame->key && blamed_line(known) == blamed_line(blame)) {
            g_ptr_array_extend(known->scenarios, blame->scenarios, NULL, NULL);
            return;
        }
    }
    g_ptr_array_add(finding->blames, entity_copy(blame));
}

void finding_revise_blame(Finding *finding, const Blame *replayed)
{
    const Blame *provisional = finding_blame(finding);

    if (!provisional || !provisional->needs_replay)
        return;
    Blame *revised = entity_copy(replayed);
    revised->needs_replay = false;
    revised->replay = provisional->replay;
    revised->count = provisional->count;
    g_array_set_size(revised->ranks, 0);
    g_array_append_vals(revised->ranks, provisional->ranks->data, provisional->ranks->len);
    revised->is_on_error_path = provisional->is_on_error_path;
    g_ptr_array_set_size(revised->scenarios, 0);
    g_ptr_array_extend(revised->scenarios, provisional->scenarios, NULL, NULL);
    g_ptr_array_remove_index(finding->blames, 0);
    g_ptr_array_insert(finding->blames, 0, revised);
}
