#include "reports/model/model.h"

#include "common/ledger_format.h"

const char *const kind_names[] = {
    "wrong-result",    "use-after-free", "memory-error", "crash",     "hang", "over-release",
    "swallowed-error", "leak",           "ref-leak",     "heap-leak", NULL};
const char *const owner_names[] = {"mpi", "application", NULL};
const char *const change_names[] = {"", "new", "grown", "unchanged", "fixed", "not-compared", NULL};
const char *const outcome_names[] = {"error", "clean", "findings", "not-reached", NULL};
static const char *const origin_names[] = {"",        "program", "library", "mpi",
                                           "binding", "system",  NULL};

const char *const mistake_names[] = {"",
                                     "not-freed",
                                     "holder-released",
                                     "kept-by-destructor",
                                     "extra-retain",
                                     "retain-not-released",
                                     "extra-release",
                                     "release-not-retained",
                                     "null-left-to-callers",
                                     "freed-while-held",
                                     "freed-early",
                                     "used-when-dead",
                                     "error-dropped",
                                     "crash",
                                     "later-crash",
                                     "ends-process",
                                     "hang",
                                     "wrong-answer",
                                     "keeps-alive",
                                     "after-finalize",
                                     "parts-not-freed",
                                     "failed-check",
                                     NULL};

/* clang-format off */
#define NAMED(name, member, type, required, detail) {name, offsetof(ENTITY, member), FIELD_##type, required, detail}
#define REQUIRED(member, type, detail) NAMED(#member, member, type, true, detail)
#define OPTIONAL(member, type, detail) NAMED(#member, member, type, false, detail)
#define FLAG(name) NAMED(#name, is_##name, FLAG, false, NULL)
#define SCHEMA(...) {sizeof(ENTITY), (const struct field[]){__VA_ARGS__, {0}}}

#define ENTITY Frame
const struct schema frame_schema = SCHEMA(
    REQUIRED(function, TEXT, NULL),
    REQUIRED(file, TEXT, NULL),
    REQUIRED(line, NUMBER, NULL),
    REQUIRED(module, TEXT, NULL),
    OPTIONAL(offset, NUMBER, NULL),
    OPTIONAL(origin, CHOICE, origin_names),
    FLAG(exported),
    FLAG(script));
#undef ENTITY

#define ENTITY Tally
static const struct schema tally_schema = SCHEMA(REQUIRED(class, TEXT, NULL), REQUIRED(count, NUMBER, NULL));
#undef ENTITY

#define ENTITY LabelledStack
const struct schema labelled_stack_schema = SCHEMA(
    REQUIRED(label, TEXT, NULL),
    REQUIRED(stack, ENTITIES, &frame_schema));
#undef ENTITY

#define ENTITY Node
const struct schema node_schema = SCHEMA(
    REQUIRED(class, TEXT, NULL),
    OPTIONAL(label, TEXT, NULL),
    REQUIRED(holder, NUMBER, NULL),
    REQUIRED(expected, NUMBER, NULL),
    REQUIRED(actual, NUMBER, NULL));
#undef ENTITY

#define ENTITY CountChange
const struct schema count_change_schema = SCHEMA(
    REQUIRED(change, NUMBER, NULL),
    REQUIRED(count, NUMBER, NULL),
    REQUIRED(call, TEXT, NULL),
    NAMED("folded", is_folded, FLAG, true, NULL),
    REQUIRED(stack, ENTITIES, &frame_schema));
#undef ENTITY

#define ENTITY Blame
const struct schema blame_schema = SCHEMA(
    OPTIONAL(mistake, CHOICE, mistake_names),
    OPTIONAL(rule, TEXT, NULL),
    REQUIRED(key, TEXT, NULL),
    REQUIRED(stack, ENTITIES, &frame_schema),
    OPTIONAL(way_out, ENTITIES, &frame_schema),
    OPTIONAL(note, TEXT, NULL),
    FLAG(on_error_path),
    OPTIONAL(needs_replay, FLAG, NULL),
    OPTIONAL(scenarios, TEXTS, NULL),
    OPTIONAL(replay, TEXT, NULL));
#undef ENTITY

#define ENTITY Finding
const struct schema finding_schema = SCHEMA(
    REQUIRED(id, TEXT, NULL),
    REQUIRED(kind, CHOICE, kind_names),
    REQUIRED(class, TEXT, NULL),
    REQUIRED(owner, CHOICE, owner_names),
    REQUIRED(call, TEXT, NULL),
    REQUIRED(count, NUMBER, NULL),
    REQUIRED(ranks, NUMBERS, NULL),
    REQUIRED(stack, ENTITIES, &frame_schema),
    REQUIRED(holds, ENTITIES, &tally_schema),
    OPTIONAL(scope, TEXT, NULL),
    OPTIONAL(ordinals, NUMBERS, NULL),
    OPTIONAL(birth_site, NUMBER, NULL),
    OPTIONAL(change, CHOICE, change_names),
    OPTIONAL(revision, NUMBER, NULL),
    OPTIONAL(detail, TEXT, NULL),
    OPTIONAL(objects, TEXTS, NULL),
    OPTIONAL(location, TEXT, NULL),
    OPTIONAL(library, TEXT, NULL),
    OPTIONAL(most_per_rank, NUMBER, NULL),
    OPTIONAL(expected, NUMBER, NULL),
    OPTIONAL(actual, NUMBER, NULL),
    OPTIONAL(holders, ENTITIES, &tally_schema),
    OPTIONAL(other_stacks, ENTITIES, &labelled_stack_schema),
    OPTIONAL(graph, ENTITIES, &node_schema),
    FLAG(growing),
    OPTIONAL(growth, NUMBERS, NULL),
    OPTIONAL(history, ENTITIES, &count_change_schema),
    OPTIONAL(history_note, TEXT, NULL),
    OPTIONAL(scenarios, TEXTS, NULL),
    OPTIONAL(path, TEXT, NULL),
    OPTIONAL(replay, TEXT, NULL),
    OPTIONAL(suppressed_for, TEXT, NULL),
    OPTIONAL(caused_by, TEXT, NULL),
    OPTIONAL(defect, TEXT, NULL),
    OPTIONAL(blames, ENTITIES, &blame_schema),
    OPTIONAL(baseline_count, NUMBER, NULL),
    NAMED("cause", dedup_key, TEXT, false, NULL),
    OPTIONAL(fingerprint, TEXT, NULL),
    OPTIONAL(unit, TEXT, NULL),
    OPTIONAL(former_id, TEXT, NULL),
    OPTIONAL(former_key, TEXT, NULL),
    OPTIONAL(former_fingerprint, TEXT, NULL),
    OPTIONAL(subject_rank, NUMBER, NULL),
    OPTIONAL(subject_ordinal, NUMBER, NULL),
    OPTIONAL(subject_serial, NUMBER, NULL));
#undef ENTITY

#define ENTITY SourceLine
const struct schema source_line_schema = SCHEMA(
    OPTIONAL(function, TEXT, NULL),
    REQUIRED(file, TEXT, NULL),
    REQUIRED(line, LINE, NULL),
    OPTIONAL(module, TEXT, NULL),
    OPTIONAL(offset, NUMBER, NULL),
    OPTIONAL(text, TEXT, NULL),
    OPTIONAL(title, TEXT, NULL));
#undef ENTITY

#define ENTITY Defect
const struct schema defect_schema = SCHEMA(
    REQUIRED(id, TEXT, NULL),
    REQUIRED(title, TEXT, NULL),
    REQUIRED(kind, CHOICE, kind_names),
    REQUIRED(class, TEXT, NULL),
    REQUIRED(owner, CHOICE, owner_names),
    NAMED("function", place.function, TEXT, true, NULL),
    NAMED("file", place.file, TEXT, true, NULL),
    NAMED("line", place.line, LINE, true, NULL),
    NAMED("module", place.module, TEXT, true, NULL),
    NAMED("offset", place.offset, NUMBER, false, NULL),
    OPTIONAL(rule, TEXT, NULL),
    REQUIRED(way_out, ENTITIES, &source_line_schema),
    REQUIRED(findings, TEXTS, NULL),
    REQUIRED(replay, TEXT, NULL),
    REQUIRED(calls, TEXTS, NULL),
    REQUIRED(sites, TEXTS, NULL),
    REQUIRED(count, NUMBER, NULL),
    OPTIONAL(change, CHOICE, change_names),
    OPTIONAL(baseline_count, NUMBER, NULL),
    FLAG(on_error_path),
    OPTIONAL(notes, TEXTS, NULL),
    OPTIONAL(excerpt, ENTITIES, &source_line_schema),
    OPTIONAL(other_causes, ENTITIES, &source_line_schema));
#undef ENTITY

#define ENTITY Scenario
const struct schema scenario_schema = SCHEMA(
    REQUIRED(id, TEXT, NULL),
    REQUIRED(call, TEXT, NULL),
    REQUIRED(site, TEXT, NULL),
    REQUIRED(outcome, CHOICE, outcome_names),
    REQUIRED(findings, TEXTS, NULL),
    REQUIRED(replay, TEXT, NULL),
    OPTIONAL(name, TEXT, NULL),
    OPTIONAL(command, TEXTS, NULL),
    OPTIONAL(part_of, TEXT, NULL),
    OPTIONAL(launch, TEXTS, NULL),
    OPTIONAL(exit_status, NUMBER, NULL),
    OPTIONAL(exit_signal, NUMBER, NULL),
    FLAG(expected_error),
    OPTIONAL(most_per_rank, NUMBERS, NULL),
    OPTIONAL(variant, TEXT, NULL),
    OPTIONAL(rule, TEXT, NULL),
    OPTIONAL(rank_count, NUMBER, NULL),
    NAMED("unharmed", fault_free_run, TEXT, false, NULL),
    OPTIONAL(revision, NUMBER, NULL),
    OPTIONAL(must_fire, FLAG, NULL),
    FLAG(cut_short),
    FLAG(aborted),
    FLAG(forked),
    OPTIONAL(not_forked, TEXT, NULL),
    OPTIONAL(path, TEXT, NULL),
    OPTIONAL(note, TEXT, NULL),
    OPTIONAL(output, TEXT, NULL),
    OPTIONAL(waiting, ENTITIES, &labelled_stack_schema));
#undef ENTITY

#define ENTITY Suppression
const struct schema suppression_schema = SCHEMA(
    REQUIRED(reason, TEXT, NULL),
    OPTIONAL(kind, TEXT, NULL),
    OPTIONAL(class, TEXT, NULL),
    OPTIONAL(owner, TEXT, NULL),
    OPTIONAL(call, TEXT, NULL),
    OPTIONAL(frame, TEXT, NULL),
    OPTIONAL(library, TEXT, NULL),
    OPTIONAL(id, TEXT, NULL),
    OPTIONAL(place, TEXT, NULL),
    REQUIRED(uses, NUMBER, NULL));
#undef ENTITY

#define ENTITY Report
const struct schema report_schema = SCHEMA(
    NAMED("commfault_version", version, TEXT, false, NULL),
    OPTIONAL(revision, NUMBER, NULL),
    NAMED("checked_heap", has_checked_heap, FLAG, false, NULL),
    NAMED("usual_losses", fault_free_losses, ENTITIES, false, &finding_schema),
    OPTIONAL(mpi_library, TEXT, NULL),
    OPTIONAL(programs, TEXTS, NULL),
    REQUIRED(scenarios, ENTITIES, &scenario_schema),
    OPTIONAL(defects, ENTITIES, &defect_schema),
    REQUIRED(findings, ENTITIES, &finding_schema),
    OPTIONAL(live, ENTITIES, &finding_schema),
    OPTIONAL(warnings, ENTITIES, &finding_schema),
    OPTIONAL(fails_on_warnings, FLAG, NULL),
    OPTIONAL(parts, ENTITIES, &report_schema),
    NAMED("failed_test", has_failed_test, FLAG, false, NULL),
    OPTIONAL(problems, TEXTS, NULL),
    OPTIONAL(limits, TEXTS, NULL),
    OPTIONAL(has_baseline, FLAG, NULL),
    OPTIONAL(gone, ENTITIES, &finding_schema),
    OPTIONAL(gone_defects, ENTITIES, &defect_schema),
    OPTIONAL(only_owner, TEXT, NULL),
    OPTIONAL(set_aside, ENTITIES, &finding_schema),
    OPTIONAL(suppressed, ENTITIES, &finding_schema),
    OPTIONAL(suppressions, ENTITIES, &suppression_schema));
#undef ENTITY
/* clang-format on */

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

void finding_add_blame(Finding *finding, const Blame *blame)
{
    EACH (Blame *, known, finding->blames) {
        /* The program's findings are told apart by their lines already. */
        if (known->key == blame->key || finding->owner == OWNER_APPLICATION) {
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
    revised->is_on_error_path = provisional->is_on_error_path;
    g_ptr_array_set_size(revised->scenarios, 0);
    g_ptr_array_extend(revised->scenarios, provisional->scenarios, NULL, NULL);
    g_ptr_array_remove_index(finding->blames, 0);
    g_ptr_array_insert(finding->blames, 0, revised);
}
