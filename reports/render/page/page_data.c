#include "reports/render/page/page_data.h"

#include "inject/sites.h"
#include "reports/render/describe_defect.h"
#include "reports/render/matrix.h"
#include "reports/render/summary.h"

struct context {
    const struct render_options *options;
    const Blame *blame; /* of the finding whose stacks are being shown, or NULL */
};

/* Returns the frame of the function to blame, or else that of its nearest caller on this stack. */
static const Frame *frame_to_mark(const GPtrArray *stack, const Blame *blame, const char **role)
{
    for (guint level = 0; blame && level < blame->stack->len; level++) {
        const char *function = frame_function_key(frame_at(blame->stack, level));
        EACH (const Frame *, frame, stack) {
            if (frame_function_key(frame) == function) {
                *role = level == 0 ? "blamed" : "caller";
                return frame;
            }
        }
    }
    return NULL;
}

static json_t *frames_view(const GPtrArray *stack, const struct context *context)
{
    json_t *frames = json_array();
    const char *role = NULL;
    const Frame *marked = frame_to_mark(stack, context->blame, &role);

    for (guint index = 0, depth = shown_depth(stack); index < depth; index++) {
        const Frame *frame = frame_at(stack, index);
        json_array_append_new(frames,
                              json_pack("{ss ss* ss* ss*}", "text", frame_text(frame), "file",
                                        frame_repository_path(frame, context->options), "link",
                                        frame_link(frame, context->options), "role",
                                        frame == marked ? role : NULL));
    }
    return frames;
}

static json_t *stacks_view(const GPtrArray *stacks, const struct context *context)
{
    json_t *view = json_array();

    EACH (const LabelledStack *, labelled, stacks)
        json_array_append_new(view, json_pack("{ss? so}", "label", labelled->label, "frames",
                                              frames_view(labelled->stack, context)));
    return view;
}

static json_t *facts_view(const GArray *facts)
{
    json_t *view = json_array();

    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        json_array_append_new(view, json_pack("[ss]", fact->label, fact->text));
    }
    return view;
}

static const char *history_text(const Finding *finding)
{
    const char *reason = why_no_history(finding);

    if (finding->history_note)
        return finding->history_note;
    return reason ? reason
                  : "Not recorded. Add --history to the replay to see every retain and release.";
}

static json_t *finding_view(const Finding *finding, const char *title,
                            const struct context *context)
{
    static const char *const unused[] = {"stack", "other_stacks", "blames",
                                         "cause", "fingerprint",  "ranks"};
    g_autoptr(GArray) facts = finding_facts(finding);
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);
    json_t *view = entity_to_json(finding);

    EACH (const CountChange *, change, finding->history)
        json_object_set_new(json_array_get(json_object_get(view, "history"), index_change), "stack",
                            frames_view(change->stack, context));
    for (size_t index = 0; index < G_N_ELEMENTS(unused); index++)
        json_object_del(view, unused[index]);
    json_object_update_new(view, json_pack("{ss ss? so so ss}", "title", title, "defect",
                                           finding_defect_id(finding), "facts", facts_view(facts),
                                           "stacks", stacks_view(stacks, context), "history_note",
                                           history_text(finding)));
    return view;
}

static void add_findings(json_t *views, const GPtrArray *findings,
                         const struct render_options *options)
{
    g_autoptr(GHashTable) by_id = findings_by_id(findings);

    EACH (const Finding *, finding, findings) {
        const Finding *cause = g_hash_table_lookup(by_id, finding->caused_by);
        struct context context = {options, finding_blame(cause ? cause : finding)};
        json_array_append_new(views, finding_view(finding, finding_title(finding), &context));
    }
}

static void add_defects(json_t *views, const GPtrArray *defects,
                        const struct render_options *options)
{
    EACH (const Defect *, defect, defects) {
        g_autoptr(GArray) facts = defect_facts(defect);
        json_t *view = entity_to_json(defect);
        EACH (const SourceLine *, line, defect->excerpt)
            json_object_set_new(json_array_get(json_object_get(view, "excerpt"), index_line),
                                "is_marked", json_boolean(defect_marks_line(defect, line)));
        json_object_update_new(
            view, json_pack("{ss ss ss* ss* ss so}", "owner", defect_owner_name(defect), "place",
                            short_place(&defect->place), "full_place", full_place(&defect->place),
                            "link", place_link(&defect->place, options), "caption",
                            excerpt_caption(defect), "facts", facts_view(facts)));
        json_array_append_new(views, view);
    }
}

static json_t *scenario_view(const Scenario *scenario, const struct context *context)
{
    json_t *view = entity_to_json(scenario);

    json_object_update_new(
        view, json_pack("{ss* ss ss sb so}", "ending_text",
                        scenario->ending ? ending_sentence(scenario->ending) : NULL, "call",
                        scenario_row(scenario), "site", scenario_column(scenario),
                        "needs_attention", scenario_needs_attention(scenario), "waiting",
                        stacks_view(scenario->waiting, context)));
    return view;
}

/* The words for kinds, sites and triggers. The kinds keep their order, which is the worst first. */
static json_t *vocabulary(void)
{
    json_t *kinds = json_object();
    json_t *sites = json_object();
    json_t *triggers = json_object();

    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        json_object_set_new(kinds, kind_names[kind],
                            json_pack("{ss ss}", "meaning", kind_help[kind].meaning, "advice",
                                      kind_help[kind].advice));
    for (enum site site = 0; site < SITE_COUNT; site++)
        json_object_set_new(sites, site_specs[site].name, json_string(site_specs[site].step));
    for (enum trigger trigger = TRIGGER_NONE; trigger_names[trigger]; trigger++)
        json_object_set_new(triggers, trigger_names[trigger],
                            json_string(trigger_heading(trigger)));
    return json_pack("{so so so}", "kinds", kinds, "sites", sites, "triggers", triggers);
}

static json_t *header_view(const Report *report)
{
    const char *status = report_exit_status(report) == EXIT_CLEAN ? "passed" : "failed";
    const char *reason = inconclusive_reason(report);
    g_autoptr(GPtrArray) opening = opening_lines(report);

    return json_pack("{ss ss ss* ss ss* ss ss*}", "opening", texts_joined(opening, " "), "subject",
                     report_subject(report), "build", report->mpi_library, "status",
                     reason ? "inconclusive" : status, "reason", reason, "tally",
                     report_tally(report), "lines_hint", line_numbers_hint(report));
}

static void mark_as_gone(const json_t *items, size_t first)
{
    for (size_t index = first; index < json_array_size(items); index++)
        json_object_set_new(json_array_get(items, index), "is_gone", json_true());
}

json_t *page_data(const Report *report, const struct render_options *options)
{
    const struct context plain = {options, NULL};
    json_t *data = json_pack("{s[] s[] s[] s[] s[] s[]}", "defects", "findings", "warnings", "live",
                             "scenarios", "notes");
    json_t *notes = json_object_get(data, "notes");

    json_object_update_new(data, header_view(report));
    json_object_update_new(data, vocabulary());
    add_defects(json_object_get(data, "defects"), report->defects, options);
    add_defects(json_object_get(data, "defects"), report->gone_defects, options);
    mark_as_gone(json_object_get(data, "defects"), report->defects->len);
    add_findings(json_object_get(data, "findings"), report->findings, options);
    add_findings(json_object_get(data, "findings"), report->gone, options);
    mark_as_gone(json_object_get(data, "findings"), report->findings->len);
    EACH (const Finding *, objects, report->live)
        json_array_append_new(json_object_get(data, "live"),
                              finding_view(objects, live_objects_text(objects), &plain));
    EACH (const Scenario *, scenario, report->scenarios)
        json_array_append_new(json_object_get(data, "scenarios"), scenario_view(scenario, &plain));
    EACH (const char *, problem, report->problems)
        json_array_append_new(notes, json_string(problem));
    EACH (const char *, limit, report->limits)
        json_array_append_new(notes, json_string(limit));
    if (forking_summary(report))
        json_array_append_new(notes, json_string(forking_summary(report)));
    EACH (const Finding *, warning, report->warnings)
        json_array_append_new(json_object_get(data, "warnings"),
                              finding_view(warning, warning_title(warning), &plain));
    g_autoptr(GPtrArray) not_run = lines_not_run(report);
    EACH (const ChangedLine *, line, not_run)
        json_array_append_new(notes, json_sprintf("This changed line never ran: %s  %s",
                                                  changed_line_place(line), line->text ?: ""));
    g_autoptr(GPtrArray) uncounted = uncounted_findings(report);
    EACH (const char *, line, uncounted)
        json_array_append_new(notes, json_sprintf("Does not count: %s", line));
    EACH (const Suppression *, entry, report->suppressions)
        json_array_append_new(notes, json_sprintf("Suppression %s", suppression_text(entry)));
    return data;
}
