#include "src/judge/scopes.h"

#include "src/judge/fault_notes.h"

struct scope {
    Report *part;
    GPtrArray *rules;  /* the texts that were given to commfault_inject */
    GHashTable *fired; /* for each of those, a bit for each rule that fired on some rank */
    const char *problem;
    bool was_left_open; /* by a rank that did not finalize */
    bool has_live_objects;
};

struct Scopes {
    GPtrArray *in_order; /* the first stands for what is outside any scope */
    GHashTable *by_name;
};

static void scope_free(void *data)
{
    struct scope *scope = data;

    entity_unref(scope->part);
    g_ptr_array_unref(scope->rules);
    g_hash_table_unref(scope->fired);
    g_free(scope);
}

static struct scope *scope_named(const Scopes *scopes, const char *name)
{
    struct scope *scope = g_hash_table_lookup(scopes->by_name, name);

    if (scope)
        return scope;
    scope = g_new(struct scope, 1);
    *scope =
        (struct scope){entity_new(&report_schema), g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    ((Scenario *)entity_append_new(scope->part->scenarios, &scenario_schema))->name = name;
    g_ptr_array_add(scopes->in_order, scope);
    g_hash_table_insert(scopes->by_name, (char *)name, scope);
    return scope;
}

Scopes *scopes_new(void)
{
    Scopes *scopes = g_new(Scopes, 1);

    *scopes = (Scopes){g_ptr_array_new_with_free_func(scope_free), g_hash_table_new(NULL, NULL)};
    scope_named(scopes, NULL);
    return scopes;
}

void scopes_free(Scopes *scopes)
{
    g_ptr_array_unref(scopes->in_order);
    g_hash_table_unref(scopes->by_name);
    g_free(scopes);
}

static void add_injection(struct scope *scope, const Ledger *ledger,
                          const struct ledger_event *injection)
{
    char *rules = (char *)ledger_text(ledger, injection->injection.rules);
    const char *problem = ledger_text(ledger, injection->injection.problem);
    guint fired = GPOINTER_TO_UINT(g_hash_table_lookup(scope->fired, rules));

    if (problem && !scope->problem)
        scope->problem = text_printf("commfault_inject refused its rules: %s.", problem);
    texts_add_once(scope->rules, rules);
    g_hash_table_insert(scope->fired, rules,
                        GUINT_TO_POINTER(fired | injection->injection.fired_rules));
}

void scopes_add(Scopes *scopes, const Ledger *ledger)
{
    EACH (const struct ledger_event *, record, ledger->scopes) {
        const struct scope *scope = scope_named(scopes, ledger_text(ledger, record->scope.name));
        result_scenario(scope->part)->is_test |= record->scope.is_test != 0;
    }
    EACH_EVENT (injection, ledger, RECORD_INJECTION)
        add_injection(scope_named(scopes, ledger_scope_at(ledger, injection->serial)), ledger,
                      injection);
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        Scenario *scenario =
            result_scenario(scope_named(scopes, ledger_scope_at(ledger, fault->serial))->part);
        if (!scenario->path && !fault->hit.is_real)
            scenario_take_fault(scenario, ledger, fault);
    }
    if (ledger->header.state != LEDGER_FINALIZED && !(ledger->header.flags & LEDGER_SNAPSHOT))
        scope_named(scopes, ledger_scope_at(ledger, ledger->header.serial))->was_left_open = true;
}

static void take_from_job(Scenario *scenario, const Scenario *job)
{
    scenario->id = scenario->name ? scenario->name : job->id;
    if (scenario->name && job->part_of)
        scenario->id = text_printf("%s/%s", job->id, scenario->name);
    scenario->part_of = job->id;
    scenario->name = scenario->name ? scenario->name : job->name;
    scenario->replay = job->replay;
    scenario->ending = job->ending ? entity_ref(job->ending) : NULL;
    scenario->rank_count = job->rank_count;
    scenario->is_expected_error = job->is_expected_error;
    g_ptr_array_extend(scenario->command, job->command, NULL, NULL);
    g_ptr_array_extend(scenario->launch, job->launch, NULL, NULL);
}

static void take_ending(Scenario *scenario, const Scenario *job)
{
    scenario->outcome = job->outcome == OUTCOME_ERROR ? OUTCOME_ERROR : scenario->outcome;
    scenario->note = job->note;
    scenario->is_aborted = job->is_aborted;
    scenario->is_cut_short = job->is_cut_short;
    entity_append_all(scenario->waiting, job->waiting);
}

static const char *unfired_injection(const struct scope *scope)
{
    EACH (const char *, rules, scope->rules) {
        const char *note =
            note_unfired_rule(result_scenario(scope->part), rules,
                              GPOINTER_TO_UINT(g_hash_table_lookup(scope->fired, rules)));
        if (note)
            return note;
    }
    return NULL;
}

static void set_outcome(Scenario *scenario, enum outcome outcome, const char *note)
{
    scenario->outcome = outcome;
    scenario->note = text_of(note);
}

static void conclude(const struct scope *scope, bool is_outside, const Scenario *job,
                     const RankOutcomes *outcomes)
{
    Scenario *scenario = result_scenario(scope->part);
    bool has_findings = scope->part->findings->len > 0;
    bool has_ended_early = outcomes->unfinished->len > 0;
    const char *unfired = unfired_injection(scope);

    scenario->outcome = has_findings ? OUTCOME_FINDINGS : OUTCOME_CLEAN;
    scenario->rule = scope->rules->len ? texts_joined(scope->rules, ";") : job->rule;
    if (scope->was_left_open || outcomes->problem || outcomes->missing_ledger ||
        (is_outside && !has_ended_early))
        take_ending(scenario, job);
    if (scenario->outcome == OUTCOME_ERROR)
        return;
    if (scope->problem) {
        set_outcome(scenario, OUTCOME_ERROR, scope->problem);
    } else if (unfired) {
        scenario->must_fire = true;
        set_outcome(scenario, OUTCOME_NOT_REACHED, unfired);
    } else if (is_outside && job->outcome == OUTCOME_NOT_REACHED) {
        scenario->must_fire = job->must_fire;
        scenario->site = job->site;
        set_outcome(scenario, OUTCOME_NOT_REACHED, job->note);
    } else if (!is_outside && has_ended_early && scope->has_live_objects && !scope->was_left_open) {
        set_outcome(scenario, OUTCOME_ERROR,
                    "The job ended early, so it is not known whether what this scope left alive "
                    "would have been freed.");
    } else if (!is_outside && job->rule && !scenario->path && !has_findings) {
        set_outcome(scenario, OUTCOME_NOT_REACHED, "No fault fired in this scope.");
    }
}

void scopes_split(const Scopes *scopes, Report *result, const RankOutcomes *outcomes,
                  bool has_failed)
{
    const Scenario *job = result_scenario(result);
    const struct scope *outside = g_ptr_array_index(scopes->in_order, 0);
    bool is_test_program = scopes->in_order->len > 1 || outside->rules->len > 0 || outside->problem;

    EACH (const Finding *, finding, result->findings)
        result->has_failed_test |= has_failed && !job->rule && finding->kind == KIND_WRONG_RESULT;
    if (!is_test_program)
        return;
    result->has_failed_test |= has_failed && !job->rule && job->outcome != OUTCOME_ERROR;
    EACH (const Finding *, finding, result->findings)
        g_ptr_array_add(scope_named(scopes, finding->scope)->part->findings, entity_ref(finding));
    g_ptr_array_set_size(result->findings, 0);
    EACH (const Finding *, objects, result->live)
        scope_named(scopes, objects->scope)->has_live_objects = true;
    EACH (const struct scope *, scope, scopes->in_order) {
        Scenario *scenario = result_scenario(scope->part);
        take_from_job(scenario, job);
        conclude(scope, scope == outside, job, outcomes);
        if (scope != outside || scenario->outcome != OUTCOME_CLEAN || scenario->path ||
            scenario->note)
            g_ptr_array_add(result->parts, entity_ref(scope->part));
    }
}
