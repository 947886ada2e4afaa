#include "reports/compare/triggers.h"

#include "inject/calls.h"

/* A nonblocking creation only starts to agree on an id at that site, which takes nothing but
 * memory. */
static bool fails_only_a_start(enum site site, const char *call)
{
    const struct call_spec *spec = site == SITE_NEXTCID ? call_named(call) : NULL;

    return spec && spec->traits & NONBLOCKING;
}

static enum trigger trigger_in(const Scenario *scenario, const Blame *blame)
{
    enum site site = scenario->site && scenario->outcome != OUTCOME_NOT_REACHED
                         ? site_from_name(scenario->site)
                         : SITE_COUNT;

    if (site == SITE_COUNT)
        return scenario->provokes_error || blame->is_on_error_path ? TRIGGER_PROGRAM : TRIGGER_NONE;
    return fails_only_a_start(site, scenario->call) ? TRIGGER_RESOURCE : site_specs[site].trigger;
}

/* Of two scenarios with one trigger, the better example has the defect in its own call, and not in
 * its set-up. After that, a real failure is better evidence than an injected one. */
static int merit(const Scenario *scenario, const Defect *defect)
{
    return 2 * g_ptr_array_find(defect->calls, scenario->call, NULL) + !scenario->site;
}

void defect_add_triggers(Defect *defect, const Blame *blame, GHashTable *scenarios)
{
    EACH (const char *, id, blame->scenarios) {
        const Scenario *scenario = g_hash_table_lookup(scenarios, id);
        const Scenario *known = g_hash_table_lookup(scenarios, defect->scenario);
        if (!scenario)
            continue;
        enum trigger trigger = trigger_in(scenario, blame);
        if (!known || trigger < defect->trigger ||
            (trigger == defect->trigger && merit(scenario, defect) > merit(known, defect))) {
            defect->trigger = trigger;
            defect->scenario = id;
        }
    }
}
