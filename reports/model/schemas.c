/* The names that the fields and the choices of model.h have in JSON. */
#include "reports/model/model.h"

const char *const kind_names[] = {
    "wrong-result",    "use-after-free",   "memory-error", "crash",    "hang",      "over-release",
    "swallowed-error", "bad-error-return", "leak",         "ref-leak", "heap-leak", NULL};
const char *const owner_names[] = {"mpi", "application", NULL};
const char *const change_names[] = {"",          "new",   "grown",        "unchanged",
                                    "uncovered", "fixed", "not-compared", NULL};
const char *const outcome_names[] = {"error",      "clean",     "findings", "not-reached",
                                     "suppressed", "set-aside", NULL};
const char *const trigger_names[] = {"", "none", "program", "peer", "resource", NULL};
static const char *const how_names[] = {"exit",    "abort",  "mpi-error", "hang",
                                        "timeout", "signal", NULL};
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
                                     "foreign-code",
                                     "handler-skipped",
                                     "handler-repeated",
                                     "handle-left",
                                     "no-recovery",
                                     "item-not-returned",
                                     "error-ignored",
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
    FLAG(runtime),
    FLAG(script),
    OPTIONAL(text, TEXT, NULL),
    OPTIONAL(context, TEXT, NULL));
#undef ENTITY

#define ENTITY Tally
const struct schema tally_schema = SCHEMA(REQUIRED(class, TEXT, NULL), REQUIRED(count, NUMBER, NULL));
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
    OPTIONAL(passed_over, ENTITIES, &frame_schema),
    OPTIONAL(way_out, ENTITIES, &frame_schema),
    OPTIONAL(note, TEXT, NULL),
    OPTIONAL(variable, TEXT, NULL),
    OPTIONAL(damage, TEXT, NULL),
    FLAG(on_error_path),
    OPTIONAL(needs_replay, FLAG, NULL),
    OPTIONAL(scenarios, TEXTS, NULL),
    OPTIONAL(replay, TEXT, NULL),
    OPTIONAL(count, NUMBER, NULL),
    OPTIONAL(ranks, NUMBERS, NULL));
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
    FLAG(owner_unknown),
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
    OPTIONAL(released_by, TEXT, NULL),
    OPTIONAL(suppressed_for, TEXT, NULL),
    OPTIONAL(caused_by, TEXT, NULL),
    OPTIONAL(defect, TEXT, NULL),
    OPTIONAL(former_defect, TEXT, NULL),
    OPTIONAL(blames, ENTITIES, &blame_schema),
    OPTIONAL(baseline_count, NUMBER, NULL),
    NAMED("cause", dedup_key, TEXT, false, NULL),
    OPTIONAL(fingerprint, TEXT, NULL),
    OPTIONAL(unit, TEXT, NULL),
    OPTIONAL(former_id, TEXT, NULL),
    OPTIONAL(split_from, TEXT, NULL),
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

#define ENTITY ChangedLine
const struct schema changed_line_schema = SCHEMA(
    REQUIRED(file, TEXT, NULL),
    REQUIRED(line, NUMBER, NULL),
    NAMED("ran", has_run, FLAG, true, NULL),
    OPTIONAL(function, TEXT, NULL),
    OPTIONAL(text, TEXT, NULL),
    NAMED("deletion", stands_for_deletion, FLAG, false, NULL));
#undef ENTITY

#define ENTITY Release
const struct schema release_schema = SCHEMA(REQUIRED(birth, TEXT, NULL), REQUIRED(function, TEXT, NULL));
#undef ENTITY

#define ENTITY Defect
const struct schema defect_schema = SCHEMA(
    REQUIRED(id, TEXT, NULL),
    REQUIRED(title, TEXT, NULL),
    REQUIRED(kind, CHOICE, kind_names),
    REQUIRED(class, TEXT, NULL),
    REQUIRED(owner, CHOICE, owner_names),
    FLAG(owner_unknown),
    NAMED("function", place.function, TEXT, true, NULL),
    NAMED("file", place.file, TEXT, true, NULL),
    NAMED("line", place.line, LINE, true, NULL),
    NAMED("module", place.module, TEXT, true, NULL),
    NAMED("offset", place.offset, NUMBER, false, NULL),
    OPTIONAL(trigger, CHOICE, trigger_names),
    OPTIONAL(rule, TEXT, NULL),
    OPTIONAL(variable, TEXT, NULL),
    OPTIONAL(released_by, TEXT, NULL),
    OPTIONAL(scenario, TEXT, NULL),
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

#define ENTITY Ending
const struct schema ending_schema = SCHEMA(
    REQUIRED(how, CHOICE, how_names),
    REQUIRED(status, NUMBER, NULL),
    OPTIONAL(call, TEXT, NULL),
    OPTIONAL(error, TEXT, NULL),
    OPTIONAL(signal, TEXT, NULL),
    OPTIONAL(handler_set_at, TEXT, NULL),
    OPTIONAL(stack, ENTITIES, &frame_schema));
#undef ENTITY

#define ENTITY Scenario
const struct schema scenario_schema = SCHEMA(
    REQUIRED(id, TEXT, NULL),
    REQUIRED(call, TEXT, NULL),
    REQUIRED(site, TEXT, NULL),
    REQUIRED(outcome, CHOICE, outcome_names),
    REQUIRED(findings, TEXTS, NULL),
    REQUIRED(replay, TEXT, NULL),
    OPTIONAL(ending, OBJECT, &ending_schema),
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
    OPTIONAL(point, TEXT, NULL),
    OPTIONAL(depends_on_timing, FLAG, NULL),
    FLAG(own_allocation),
    FLAG(on_changed_line),
    FLAG(error_dropped),
    OPTIONAL(follows, TEXT, NULL),
    NAMED("failed_cleanly", has_failed_cleanly, FLAG, false, NULL),
    OPTIONAL(searched_sites, TEXTS, NULL),
    OPTIONAL(skipped_points, TEXTS, NULL),
    OPTIONAL(plan_limits, TEXTS, NULL),
    OPTIONAL(needs_control, FLAG, NULL),
    OPTIONAL(allocation, NUMBER, NULL),
    OPTIONAL(provokes_error, FLAG, NULL),
    OPTIONAL(starts_mpi, FLAG, NULL),
    FLAG(fault_tolerant),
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
    OPTIONAL(releases, ENTITIES, &release_schema),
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
    OPTIONAL(renewal, TEXT, NULL),
    OPTIONAL(has_diff, FLAG, NULL),
    OPTIONAL(changed_lines, ENTITIES, &changed_line_schema),
    OPTIONAL(gone, ENTITIES, &finding_schema),
    OPTIONAL(gone_defects, ENTITIES, &defect_schema),
    OPTIONAL(only_owner, TEXT, NULL),
    OPTIONAL(only_triggers, TEXT, NULL),
    OPTIONAL(set_aside, ENTITIES, &finding_schema),
    OPTIONAL(suppressed, ENTITIES, &finding_schema),
    OPTIONAL(suppressions, ENTITIES, &suppression_schema));
#undef ENTITY
/* clang-format on */
