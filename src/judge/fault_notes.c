#include "src/judge/fault_notes.h"

#include "common/ompi_facts.h"
#include "inject/rule.h"

static const char *describe_fault(const Ledger *ledger, const struct ledger_event *fault,
                                  const char *call)
{
    const char *site = site_specs[fault->kind].name;
    const char *operation = ledger_text(ledger, fault->hit.operation);
    const char *name = rule_error_name(fault->hit.error);
    const char *error = name ? name : text_printf("%d", fault->hit.error);
    const char *step = text_printf(
        "%s failed with %s", operation ? text_printf("%s (%s)", site, operation) : site, error);
    const char *sequel = "the call never returned";

    if (fault->kind == SITE_KILL)
        return text_printf("in %s, rank %d died before %s", call ? call : "?", ledger->header.rank,
                           operation ? operation : "?");
    if (fault->kind == SITE_MPI_CALL)
        return text_printf("%s returned error %d without running", call ? call : "?",
                           fault->hit.returned);
    if (fault->kind == SITE_ALLOC)
        step = text_printf("allocation %u failed", fault->hit.step);
    else if (fault->kind == SITE_PROC_RESOLVE)
        step = "a proc appeared between two reads";
    if (fault->flags & FLAG_SWALLOWED)
        sequel = "the call returned success";
    else if (fault->flags & FLAG_REPORTED)
        sequel = text_printf("the call returned error %d", fault->hit.returned);
    return text_printf("in %s, %s, and %s", call ? call : "?", step, sequel);
}

void scenario_take_fault(Scenario *scenario, const Ledger *ledger, const struct ledger_event *fault)
{
    const char *call = ledger_text(ledger, fault->call);

    scenario->path = describe_fault(ledger, fault, call);
    scenario->site = text_of(site_specs[fault->kind].name);
    scenario->allocation = fault->kind == SITE_ALLOC ? fault->hit.step : 0;
    scenario->is_error_dropped = fault->flags & FLAG_SWALLOWED;
    /* These two faults have left another state in earlier revisions. */
    if (ledger->header.revision && (ledger_text(ledger, fault->hit.operation) == intern("recv") ||
                                    fault->hit.error == OMPI_MPI_ERR_PROC_FAILED))
        scenario->revision = MAX(scenario->revision, 3);
    if (!scenario->fault_free_run || !scenario->call)
        scenario->call = call;
}

const char *note_unfired_rule(Scenario *scenario, const char *rules, guint fired)
{
    g_autofree struct rule_set *set = rules ? g_new(struct rule_set, 1) : NULL;

    if (!rules || !rules_parse(set, rules))
        return NULL;
    for (unsigned index = 0; index < set->count; index++) {
        const struct rule *rule = &set->rules[index];
        if (fired & 1U << index)
            continue;
        if (!scenario->site)
            scenario->site = text_of(site_specs[rule->site].name);
        return text_printf("Rule %u of '%s' never fired, so its path did not run.%s", index + 1,
                           rules,
                           rule->site == SITE_KILL
                               ? " A rank is killed only under Open MPI 5's mpirun --with-ft ulfm."
                               : "");
    }
    return NULL;
}
