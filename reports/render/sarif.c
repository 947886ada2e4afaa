/* Renders a report as SARIF 2.1.0, the format that GitHub's code scanning reads. */
#include "reports/render/describe.h"
#include "reports/render/render.h"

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
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "[", "\\[", 0);
    g_string_replace(escaped, "]", "\\]", 0);
    g_string_replace(escaped, "{", "{{", 0);
    g_string_replace(escaped, "}", "}}", 0);
    return json_pack("{ss}", "text", escaped->str);
}

/* Code scanning rejects a result without a file and a line. A frame without debug information
 * therefore uses its module's name and line 1. */
static json_t *location(const Frame *frame, const char *label, const struct render_options *options)
{
    const char *path = frame ? frame_repository_path(frame, options) : "unknown";

    if (!path)
        path = base_name(frame->file ? frame->file : frame->module);
    g_autofree char *uri = g_uri_escape_string(path, "/", false);
    json_int_t line = frame ? MAX(frame->line, 1) : 1;
    return json_pack("{s{s{ss ss} s{sI si sI}} so}", "physicalLocation", "artifactLocation", "uri",
                     uri, "uriBaseId", "%SRCROOT%", "region", "startLine", line, "startColumn", 1,
                     "endLine", line, "message", message(label));
}

static void add_steps(json_t *steps, const LabelledStack *labelled,
                      const struct render_options *options)
{
    for (guint depth = shown_depth(labelled->stack), index = depth; index-- > 0;) {
        const Frame *frame = g_ptr_array_index(labelled->stack, index);
        const char *label = text_printf(
            "%s %s", index || !labelled->label ? "through" : labelled->label, frame_text(frame));
        json_array_append_new(steps,
                              json_pack("{so si}", "location", location(frame, label, options),
                                        "nestingLevel", depth - 1 - index));
    }
}

/* Lists the finding's stacks in the order in which they happened. A leak's own stack is the
 * object's birth and stays first. For other kinds it is the final event, and moves to the end. */
static json_t *code_flows(const Finding *finding, const struct render_options *options)
{
    g_autoptr(GPtrArray) stacks = finding_stacks(finding);
    json_t *steps = json_array();

    if (stacks->len > 0 && finding->kind != KIND_LEAK && finding->kind != KIND_HEAP_LEAK)
        g_ptr_array_add(stacks, g_ptr_array_steal_index(stacks, 0));
    EACH (const LabelledStack *, labelled, stacks)
        add_steps(steps, labelled, options);
    if (json_array_size(steps) > 0)
        return json_pack("[{s[{so}]}]", "threadFlows", "locations", steps);
    return steps;
}

static json_t *result(const Finding *finding, const struct render_options *options)
{
    static const char *const states[CHANGE_NOT_COMPARED + 1] = {
        [CHANGE_NEW] = "new", [CHANGE_GROWN] = "updated", [CHANGE_UNCHANGED] = "unchanged"};
    g_autoptr(GString) text = g_string_new(finding_title(finding));
    g_autoptr(GArray) facts = finding_facts(finding);

    for (guint index = 0; index < facts->len; index++) {
        const struct fact *fact = &g_array_index(facts, struct fact, index);
        g_string_append_printf(text, "; %s: %s", fact->label, fact->text);
    }
    json_t *json = json_pack(
        "{ss si ss so s[o] so s{ss ss} ss* s{ss*}}", "ruleId", kind_names[finding->kind],
        "ruleIndex", finding->kind, "level", level_of(finding->kind), "message", message(text->str),
        "locations", location(finding_key_frame(finding), finding_title(finding), options),
        "codeFlows", code_flows(finding, options), "partialFingerprints", "commfault/v1",
        finding->id, "primaryLocationLineHash", finding->id, "baselineState",
        states[finding->change], "properties", "replay", finding->replay);
    if (finding->suppressed_for)
        json_object_set_new(
            json, "suppressions",
            json_pack("[{ss ss}]", "kind", "external", "justification", finding->suppressed_for));
    return json;
}

static json_t *notifications(const Report *report)
{
    json_t *list = json_array();

    EACH (const char *, problem, report->problems)
        json_array_append_new(list,
                              json_pack("{ss so}", "level", "error", "message", message(problem)));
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
    json_t *results = json_array();

    EACH (const Finding *, finding, report->findings)
        json_array_append_new(results, result(finding, options));
    EACH (const Finding *, finding, report->suppressed)
        json_array_append_new(results, result(finding, options));
    g_autoptr(json_t) log = json_pack(
        "{ss ss s[{s{s{ss ss so}} s[{sb so}] so}]}", "$schema",
        "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs", "tool",
        "driver", "name", "commfault", "semanticVersion", COMMFAULT_VERSION, "rules", rules(),
        "invocations", "executionSuccessful", !report_is_inconclusive(report),
        "toolExecutionNotifications", notifications(report), "results", results);
    append_json(out, log, JSON_INDENT(1));
}
