/* Renders a report as SARIF 2.1.0, the format that GitHub's code scanning reads. */
#include "reports/render/describe_defect.h"
#include "reports/render/render.h"
#include "reports/render/summary.h"

static const char *level_of(enum kind kind)
{
    return kind >= KIND_LEAK ? "warning" : "error";
}

static json_t *rules(void)
{
    json_t *list = json_array();

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct kind_help *help = &kind_help[kind];
        json_array_append_new(
            list, json_pack("{ss ss s{ss} s{ss++} s{ss} s{ss}}", "id", kind_names[kind], "name",
                            kind_names[kind], "shortDescription", "text", help->meaning,
                            "fullDescription", "text", help->meaning, " ", help->advice, "help",
                            "text", help->advice, "defaultConfiguration", "level", level_of(kind)));
    }
    return list;
}

/* In a SARIF message, brackets start a link and braces a placeholder, so both are escaped. */
static json_t *message(const char *text)
{
    g_autoptr(GString) escaped = g_string_new(NULL);

    append_printable(escaped, text);
    replace_text(escaped, "\\", "\\\\", 0);
    replace_text(escaped, "[", "\\[", 0);
    replace_text(escaped, "]", "\\]", 0);
    replace_text(escaped, "{", "{{", 0);
    replace_text(escaped, "}", "}}", 0);
    return json_pack("{ss}", "text", escaped->str);
}

/* Code scanning rejects a result without a file and a line. A place without debug information
 * therefore uses its module's name and line 1, and a file outside the source root its name. */
static json_t *location(const SourceLine *place, const char *label)
{
    const char *path = place->file ? place->file : place->module;

    if (!path || !place->file || g_path_is_absolute(path))
        path = path ? base_name(path) : "unknown";
    g_autofree char *uri = g_uri_escape_string(path, "/", false);
    json_int_t line = MAX(place->line, 1);
    return json_pack("{s{s{ss ss} s{sI si sI}} so}", "physicalLocation", "artifactLocation", "uri",
                     uri, "uriBaseId", "%SRCROOT%", "region", "startLine", line, "startColumn", 1,
                     "endLine", line, "message", message(label));
}

static void add_flow(json_t *flows, const char *label, json_t *steps)
{
    if (json_array_size(steps) > 0)
        json_array_append_new(flows, json_pack("{so s[{sO}]}", "message", message(label),
                                               "threadFlows", "locations", steps));
}

static void add_way_out(json_t *flows, const Defect *defect)
{
    g_autoptr(json_t) steps = json_array();

    EACH (const SourceLine *, line, defect->way_out) {
        const char *text =
            line->text && *line->text ? line->text + strspn(line->text, " ") : short_place(line);
        json_array_append_new(
            steps,
            json_pack(
                "{so}", "location",
                location(line, index_line ? text : text_printf("this call fails: %s", text))));
    }
    add_flow(flows, "The way out", steps);
}

static void add_steps(json_t *steps, const LabelledStack *labelled,
                      const struct render_options *options)
{
    for (guint depth = shown_depth(labelled->stack), index = depth; index-- > 0;) {
        const Frame *frame = g_ptr_array_index(labelled->stack, index);
        const char *path = frame_repository_path(frame, options);
        SourceLine place = {.file = path || !frame->file ? path : base_name(frame->file),
                            .line = frame->line,
                            .module = frame->module};
        const char *label = text_printf(
            "%s %s", index || !labelled->label ? "through" : labelled->label, frame_text(frame));
        json_array_append_new(steps, json_pack("{so si}", "location", location(&place, label),
                                               "nestingLevel", depth - 1 - index));
    }
}

/* Lists the finding's stacks in the order in which they happened. A leak's own stack is the
 * object's birth and stays first. For other kinds it is the final event, and moves to the end. */
static void add_stacks(json_t *flows, const Finding *finding, const struct render_options *options)
{
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);
    g_autoptr(json_t) steps = json_array();

    if (stacks->len > 0 && finding->kind != KIND_LEAK && finding->kind != KIND_HEAP_LEAK)
        g_ptr_array_add(stacks, g_ptr_array_steal_index(stacks, 0));
    EACH (const LabelledStack *, labelled, stacks)
        add_steps(steps, labelled, options);
    add_flow(flows, finding_title(finding), steps);
}

static void append_facts(GString *text, const GArray *facts)
{
    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        g_string_append_printf(text, "; %s: %s", fact->label, fact->text);
    }
}

static json_t *result(const Defect *defect, const Finding *first,
                      const struct render_options *options)
{
    static const char *const states[CHANGE_NOT_COMPARED + 1] = {[CHANGE_NEW] = "new",
                                                                [CHANGE_GROWN] = "updated",
                                                                [CHANGE_UNCHANGED] = "unchanged",
                                                                [CHANGE_UNCOVERED] = "unchanged"};
    g_autoptr(GString) text = g_string_new(defect->title);
    g_autoptr(GArray) facts = defect_facts(defect);
    g_autoptr(GArray) first_facts = finding_facts(first);
    json_t *flows = json_array();
    json_t *ids = json_array();

    append_facts(text, facts);
    append_facts(text, first_facts);
    add_way_out(flows, defect);
    add_stacks(flows, first, options);
    EACH (const char *, id, defect->findings)
        json_array_append_new(ids, json_string(id));
    return json_pack("{ss si ss so s[o] so s{ss ss ss} ss* s{ss* ss so}}", "ruleId",
                     kind_names[defect->kind], "ruleIndex", defect->kind, "level",
                     defect->change >= CHANGE_UNCOVERED ? "note" : level_of(defect->kind),
                     "message", message(text->str), "locations",
                     location(&defect->place, defect->title), "codeFlows", flows,
                     "partialFingerprints", "commfault/v1", first->id, "commfault/defect/v1",
                     defect->id, "primaryLocationLineHash", defect->id, "baselineState",
                     states[defect->change], "properties", "replay", defect->replay, "owner",
                     defect_owner_name(defect), "findings", ids);
}

static json_t *notifications(const Report *report)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) notes = ending_lines(report);
    g_autoptr(GPtrArray) not_run = lines_not_run(report);

    EACH (const char *, problem, report->problems)
        json_array_append_new(list,
                              json_pack("{ss so}", "level", "error", "message", message(problem)));
    g_ptr_array_extend_and_steal(notes, uncounted_findings(report));
    texts_add_once(notes, coverage_summary(report));
    EACH (const ChangedLine *, line, not_run) {
        const char *text = text_printf("This changed line never ran: %s  %s",
                                       changed_line_place(line), line->text ?: "");
        json_array_append_new(
            list,
            json_pack("{ss so s[o]}", "level", "warning", "message", message(text), "locations",
                      location(&(SourceLine){.file = line->file, .line = line->line}, text)));
    }
    EACH (const char *, note, notes)
        json_array_append_new(list,
                              json_pack("{ss so}", "level", "note", "message", message(note)));
    EACH (const Scenario *, scenario, report->scenarios) {
        if (scenario_needs_attention(scenario))
            json_array_append_new(
                list, json_pack("{ss so}", "level",
                                scenario->outcome == OUTCOME_ERROR ? "error" : "warning", "message",
                                message(text_printf("%s: %s", scenario->id, scenario->note))));
    }
    return list;
}

void render_sarif(GString *out, const Report *report, const struct render_options *options)
{
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);
    json_t *results = json_array();

    /* Suppressed findings are left out, because GitHub ignores SARIF's own suppressions. */
    EACH (const Defect *, defect, report->defects)
        json_array_append_new(
            results,
            result(defect, g_hash_table_lookup(findings, g_ptr_array_index(defect->findings, 0)),
                   options));
    g_autoptr(json_t) log = json_pack(
        "{ss ss s[{s{s{ss ss so}} s[{sb so}] so}]}", "$schema",
        "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs", "tool",
        "driver", "name", "commfault", "semanticVersion", COMMFAULT_VERSION, "rules", rules(),
        "invocations", "executionSuccessful", !report_is_inconclusive(report),
        "toolExecutionNotifications", notifications(report), "results", results);
    append_json(out, log, JSON_INDENT(1));
}
