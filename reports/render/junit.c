/* Renders a report as JUnit XML, with one test case for each scenario. */
#include "reports/model/titles.h"
#include "reports/render/matrix.h"
#include "reports/render/render.h"

/* Escapes text for an attribute. XML 1.0 cannot represent control characters, so they are first
 * spelt out, as in \x1b. */
static const char *attribute(const char *text)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    append_printable(shown, text);
    g_autofree char *escaped = g_markup_escape_text(shown->str, -1);
    return text_of(escaped);
}

struct suite {
    GString *cases;
    guint failures;
    guint errors;
    guint skipped;
    GHashTable *defects; /* by the ids of their findings */
};

static void write_failure(struct suite *suite, const Scenario *scenario, GHashTable *findings)
{
    g_autoptr(GString) details = g_string_new(NULL);
    g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
    const Finding *first = NULL;

    EACH (const char *, id, scenario->findings) {
        const Finding *finding = g_hash_table_lookup(findings, id);
        if (!finding_fails(finding))
            continue;
        first = first ? first : finding;
        const Defect *defect = g_hash_table_lookup(suite->defects, id);
        if (g_hash_table_add(described, (void *)defect)) {
            append_printable(details, defect->title);
            g_string_append_c(details, '\n');
            render_defect_text(details, defect);
        }
        append_printable(details, finding_title(finding));
        g_string_append_c(details, '\n');
        render_finding_text(details, finding);
    }
    if (!first)
        return;
    g_autofree char *escaped = g_markup_escape_text(details->str, -1);
    g_string_append_printf(suite->cases, "<failure type=\"%s\" message=\"%s\">%s</failure>",
                           kind_names[first->kind], attribute(finding_title(first)), escaped);
    suite->failures++;
}

static void open_case(struct suite *suite, const char *class, const char *name)
{
    g_string_append_printf(suite->cases, "  <testcase classname=\"%s\" name=\"%s\">",
                           attribute(class), attribute(name));
}

static void write_error(struct suite *suite, const char *message)
{
    g_string_append_printf(suite->cases, "<error message=\"%s\"/>", attribute(message));
    suite->errors++;
}

static void write_case(struct suite *suite, const Scenario *scenario, GHashTable *findings)
{
    bool is_unreached = scenario->outcome == OUTCOME_NOT_REACHED;

    if (scenario->part_of || (scenario->name && scenario->id == intern(RUN_ID)))
        open_case(suite, base_name(scenario->command->len ? scenario->command->pdata[0] : NULL),
                  scenario->part_of ? scenario->id : scenario->name);
    else
        open_case(suite, scenario_row(scenario), scenario->id);
    if (scenario_is_inconclusive(scenario)) {
        write_error(suite, scenario->note);
    } else if (scenario->outcome != OUTCOME_CLEAN && scenario->outcome != OUTCOME_FINDINGS) {
        g_string_append_printf(suite->cases, "<skipped message=\"%s\"/>",
                               is_unreached ? "not reached" : attribute(scenario->note));
        suite->skipped++;
    } else {
        write_failure(suite, scenario, findings);
    }
    g_string_append(suite->cases, "</testcase>\n");
}

void render_junit(GString *out, const Report *report, const struct render_options *options)
{
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autoptr(GHashTable) defects = g_hash_table_new(NULL, NULL);
    struct suite suite = {.cases = cases, .defects = defects};

    (void)options;
    EACH (Defect *, defect, report->defects) {
        EACH (char *, id, defect->findings)
            g_hash_table_insert(defects, id, defect);
    }
    EACH (const Scenario *, scenario, report->scenarios)
        write_case(&suite, scenario, findings);
    EACH (const char *, problem, report->problems) {
        open_case(&suite, "campaign", problem);
        write_error(&suite, problem);
        g_string_append(cases, "</testcase>\n");
    }
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                           " <testsuite name=\"commfault\" tests=\"%u\" failures=\"%u\" "
                           "errors=\"%u\" skipped=\"%u\">\n%s </testsuite>\n</testsuites>\n",
                           report->scenarios->len + report->problems->len, suite.failures,
                           suite.errors, suite.skipped, cases->str);
}
