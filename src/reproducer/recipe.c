#include "src/reproducer/recipe.h"

#include "common/workload.h"
#include "src/engine/base/installation.h"
#include "src/reproducer/slicer.h"

/* A plain program cannot see a count that is too high, and cannot start MPI twice. */
static const char *check_for(const Defect *defect, const Scenario *scenario)
{
    if (defect->trigger > TRIGGER_PROGRAM || defect->kind == KIND_REF_LEAK ||
        defect->kind == KIND_WRONG_RESULT || scenario->starts_mpi ||
        scenario->call == intern("MPI_Init") || scenario->call == intern("MPI_Finalize"))
        return NULL;
    if (defect->kind >= KIND_LEAK)
        return "check_growth";
    return defect->kind >= KIND_SWALLOWED_ERROR ? "check_error_return" : "check_survival";
}

/* The workload holds its faults back while it makes the parent; here `caller` does that. */
static const char *rule_for(const Scenario *scenario)
{
    g_auto(GStrv) rules = g_strsplit(scenario->rule, ";", -1);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();

    for (char **rule = rules; *rule; rule++)
        texts_add_once(changed, text_printf("%s,caller=" WORKLOAD_CASE_FUNCTION, *rule));
    return texts_joined(changed, ";");
}

/* An allocation is known by its stack, which differs in another program. And only the audit's own
 * ranks are searched for losses when they are stopped. */
static bool needs_workload(const Defect *defect, const Scenario *scenario)
{
    bool was_stopped = scenario->ending && scenario->ending->how == HOW_HANG;

    return scenario->allocation || (was_stopped && defect->trigger > TRIGGER_PROGRAM &&
                                    (defect->kind == KIND_LEAK || defect->kind == KIND_HEAP_LEAK));
}

/* The shim lets a job survive a wrong free, where a plain one crashes and shows no more. And once
 * the ids have run out, the first step that needs one fails, and not a later one. Where
 * the fault left other ranks waiting, they may end the job. */
static bool may_fail_otherwise(const Report *report, const Scenario *scenario)
{
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);

    EACH (const char *, id, scenario->findings) {
        const Finding *finding = g_hash_table_lookup(findings, id);
        if (finding && finding->kind < KIND_SWALLOWED_ERROR)
            return true;
    }
    return (scenario->rule && strstr(scenario->rule, "nth=")) ||
           (scenario->ending && scenario->ending->how != HOW_EXIT);
}

bool recipe_for(struct recipe *recipe, const Report *report, const Defect *defect, GError **error)
{
    const Scenario *scenario = NULL;

    EACH (const Scenario *, each, report->scenarios)
        scenario = each->id == defect->scenario ? each : scenario;
    if (report->programs->len > 0 || !report->mpi_library || !scenario || !scenario->call)
        return refuse_input(error, "this is not the result of an audit; for your own program, the "
                                   "defect's replay command is its reproducer");
    const char *check = check_for(defect, scenario);
    *recipe = (struct recipe){report,
                              defect,
                              scenario,
                              check ?: WORKLOAD_CASE_FUNCTION,
                              scenario->rule ? rule_for(scenario) : NULL,
                              !check,
                              check && defect->trigger == TRIGGER_PROGRAM &&
                                  may_fail_otherwise(report, scenario),
                              scenario->is_fault_tolerant,
                              needs_workload(defect, scenario)};
    return true;
}

bool append_reproducer(GString *out, const struct recipe *recipe, GError **error)
{
    const Scenario *scenario = recipe->scenario;
    const char *run = scenario->fault_free_run ?: scenario->id;
    const char *name = text_printf("%.*s%s", (int)strcspn(run, "/"), run,
                                   scenario->follows ? WORKLOAD_RETRY_SUFFIX : "");
    g_autofree char *top = workload_output(
        recipe->report->mpi_library,
        (const char *[]){WORKLOAD_REPRODUCER_FLAG, name, recipe->check,
                         scenario->site && !recipe->needs_commfault ? scenario->site : "none",
                         NULL},
        error);
    g_autoptr(GString) title = g_string_new(NULL);

    if (!top)
        return false;
    append_printable(title, recipe->defect->title);
    replace_text(title, "*/", "* /", 0);
    g_string_append_printf(out, "/* %s */\n", title->str);
    append_program(out, top);
    return true;
}
