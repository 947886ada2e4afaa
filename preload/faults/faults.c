#include "preload/faults/faults.h"

#include <signal.h>
#include <sys/param.h>

#include "common/ompi_facts.h"
#include "inject/decide.h"
#include "inject/variables.h"
#include "preload/base/lock.h"
#include "preload/checks/memcheck.h"
#include "preload/checks/quarantine.h"
#include "preload/checks/refcount_history.h"
#include "preload/faults/way_out.h"
#include "preload/model/handles.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/allocation_owner.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_TRACED_HITS = 1000000,
};

struct fault {
    uint32_t slot;
    struct fault *next;
};

static struct rule_set rules;
static struct rule_progress progress[MAX_RULES];
/* For each rule that the program added: its RECORD_INJECTION, and its index among the rules there.
 */
static struct rule_source {
    uint32_t slot;
    unsigned index;
} sources[MAX_RULES];
static unsigned given_rule_count; /* the rules from the environment, which come first */
static bool is_traced[SITE_COUNT];
static bool is_call_traced[CALL_COUNT]; /* read only for the calls that start or end MPI */
static struct visit_count {
    uint32_t in_all_calls;
    uint32_t in_last_call;
    uint64_t last_serial;
} visit_counts[SITE_COUNT][CALL_COUNT];
static bool are_held;
static struct fault *awaiting_result;
static struct fault *with_result;

static void read_traced_sites(const char *list)
{
    char names[512];
    char *rest = names;

    strncpy(names, list, sizeof names - 1);
    names[sizeof names - 1] = '\0';
    for (const char *name; (name = strsep(&rest, ","));) {
        enum site site = site_from_name(name);
        const struct call_spec *call = start_or_end_call_named(name);
        if (site != SITE_COUNT)
            is_traced[site] = true;
        if (call)
            is_call_traced[call_id(call)] = true;
    }
}

const char *faults_start(void)
{
    const char *text = variable_value(VARIABLE_INJECT);
    const char *traced = variable_value(VARIABLE_TRACE);

    if (text && !rules_parse(&rules, text))
        return rules.message;
    ledger.header->rules = ledger_add_text(rules.count ? text : "");
    given_rule_count = rules.count;
    read_traced_sites(traced ? traced : "");
    return NULL;
}

const char *faults_add_rules(const char *text)
{
    static struct rule_set added;
    const char *problem = rules_parse(&added, text) ? NULL : added.message;
    struct ledger_event record = {.serial = ledger.header->serial};

    if (!problem && added.count == 0)
        problem = "an empty rule";
    if (!problem && rules.count + added.count > MAX_RULES)
        problem = "more than 32 rules would be in force";
    record.injection.rules = problem ? 0 : ledger_add_text(text);
    record.injection.problem = problem ? ledger_add_text(problem) : 0;
    uint32_t slot = ledger_add_event(RECORD_INJECTION, &record);
    for (unsigned index = 0; !problem && index < added.count; index++) {
        progress[rules.count] = (struct rule_progress){0};
        sources[rules.count] = (struct rule_source){slot, index};
        rules.rules[rules.count] = added.rules[index];
        rules.count++;
    }
    return problem;
}

unsigned faults_rule_count(void)
{
    return rules.count;
}

void faults_keep_rules(unsigned count)
{
    rules.count = MAX(count, given_rule_count);
    /* The same fault in another scope is no repeat. */
    while (with_result) {
        struct fault *fault = with_result;
        with_result = fault->next;
        arena_free(fault, sizeof *fault);
    }
}

void faults_hold(bool holds)
{
    are_held = holds;
}

bool faults_are_held(void)
{
    return are_held;
}

bool faults_have_rules(void)
{
    return rules.count > 0;
}

bool faults_need_visits(enum site site)
{
    for (unsigned index = 0; index < rules.count; index++) {
        if (rules.rules[index].site == site &&
            !rule_is_spent(&rules.rules[index], &progress[index]))
            return true;
    }
    return is_traced[site];
}

bool faults_use_any_site(void)
{
    for (enum site site = 0; site < SITE_COUNT; site++) {
        if (faults_need_visits(site))
            return true;
    }
    return false;
}

static bool is_named(const struct call_spec *spec)
{
    for (unsigned index = 0; index < rules.count; index++) {
        if (glob_selects_call(rules.rules[index].call, spec))
            return true;
    }
    return is_call_traced[call_id(spec)];
}

bool faults_reach_start(void)
{
    return is_named(&call_specs[CALL_MPI_Init]) || is_named(&call_specs[CALL_MPI_Init_thread]) ||
           is_named(&call_specs[CALL_MPI_Session_init]);
}

static bool has_caller(const char *glob)
{
    return stack_matches(stack_capture(), glob);
}

static uint32_t stack_hash(void)
{
    return MAX((uint32_t)stack_capture()->site->hash.key, 1);
}

static void trace(struct ledger_event hit, const struct visit *visit)
{
    static unsigned traced_hits;

    if (traced_hits == MAX_TRACED_HITS) {
        ledger.header->flags |= LEDGER_CUT_SHORT;
        return;
    }
    traced_hits++;
    hit.held_stack = shim.runs_workload ? 0 : handles_newest_stack();
    hit.hit.is_fatal = visit->is_fatal;
    ledger_add_event(RECORD_HIT, &hit);
}

/* Every rule sees every visit of a site, so that its count of matches does not depend on whether
 * another rule fired. Returns a bit for each rule that fires. */
static unsigned firing_rules(const struct site_visit *site_visit)
{
    unsigned firing = 0;

    for (unsigned index = 0; index < rules.count; index++)
        firing |= (unsigned)rule_fires(&rules.rules[index], &progress[index], site_visit) << index;
    return firing;
}

static uint32_t add_fault(struct ledger_event *hit)
{
    struct fault *fault = arena_alloc(sizeof *fault);

    hit->count = 1;
    fault->slot = ledger.header->last_fault = ledger_add_event(RECORD_FAULT, hit);
    LL_PREPEND(awaiting_result, fault);
    for (unsigned depth = 0; depth < thread_calls.depth; depth++) {
        struct active_call *call = &thread_calls.stack[depth];
        call->went_wrong |= call->program_call->serial == hit->serial;
    }
    quarantine_keep_blocks(true);
    return fault->slot;
}

/* With fault tolerance, a request fails because its peer has died, and Open MPI looks for that
 * code.
 */
static int error_at(enum site site, const struct rule *rule)
{
    return site == SITE_COMPLETION && !rule->has_own_error && layout_is_fault_tolerant()
               ? OMPI_MPI_ERR_PROC_FAILED
               : rule->error;
}

static uint32_t fire(struct ledger_event *hit, unsigned firing)
{
    hit->hit.error = error_at(hit->kind, &rules.rules[__builtin_ctz(firing)]);
    uint32_t slot = add_fault(hit);

    ledger.header->fired_rules |= firing;
    for (unsigned index = given_rule_count; index < rules.count; index++) {
        if (firing & 1U << index)
            ledger_event(sources[index].slot)->injection.fired_rules |= 1U << sources[index].index;
    }
    ledger.header->fault_serial = hit->serial;
    ledger.header->fault_creation = hit->hit.creation;
    memcheck_note_fault();
    return slot;
}

/* Finds the call that a visit belongs to, or returns NULL if there is none that may be failed. A
 * nonblocking creation continues inside whichever call drives Open MPI's progress, but its visits
 * belong to the call that started it. */
static const struct call_spec *find_call(const struct visit *visit, uint64_t *serial)
{
    const struct creation *creation = visit->creation;
    const struct active_call *program_call = current_program_call();
    const struct call_spec *spec = NULL;

    if (creation && (visit->site == SITE_MPI_CALL || nonblocking_creation_find(creation->serial))) {
        spec = creation->spec;
        *serial = creation->serial;
    } else if (program_call) {
        spec = program_call->spec;
        *serial = program_call->serial;
    } else if (is_finalizing_thread()) {
        spec = shim.finalizing_call;
        *serial = shim.finalize_serial;
    }
    if (are_held || !spec || !call_can_be_failed(spec, visit->site))
        return NULL;
    bool is_open = call_starts_or_ends_mpi(spec) ? is_named(spec) : shim.phase != PHASE_STARTING;
    return is_open ? spec : NULL;
}

static void number_visit(struct ledger_event *hit, const struct visit *visit,
                         const struct call_spec *spec)
{
    struct visit_count *count = &visit_counts[visit->site][call_id(spec)];

    count->in_last_call = count->last_serial == hit->serial ? count->in_last_call + 1 : 1;
    count->last_serial = hit->serial;
    hit->hit.nth = ++count->in_all_calls;
    hit->hit.step = site_has(visit->site, NUMBERS_VISITS) ? count->in_last_call : 1;
    if (!visit->creation || visit->site == SITE_KILL)
        return;
    hit->hit.creation = visit->creation->key;
    hit->hit.participants = visit->creation->participants;
    if (visit->creation->step && visit->site != SITE_FREE)
        hit->hit.step = visit->creation->step;
}

/* Whether an error comes back from the site at once, so that there is a way out to follow. */
static bool returns_error(enum site site)
{
    return site != SITE_PROC_RESOLVE && site != SITE_COMPLETION && site != SITE_KILL;
}

static int visit_site(struct visit *visit)
{
    enum site site = visit->site;
    struct ledger_event hit = {.kind = (uint8_t)site};
    const struct call_spec *spec = find_call(visit, &hit.serial);

    if (!spec)
        return 0;
    hit.call = ledger_call_name(spec);
    number_visit(&hit, visit, spec);
    unsigned firing = firing_rules(&(struct site_visit){site, spec, (uint32_t)ledger.header->rank,
                                                        hit.hit.creation, has_caller, stack_hash});
    if (!firing && !is_traced[site])
        return 0;
    const struct stack *stack = stack_capture();
    hit.stack = stack->slot;
    if (site == SITE_ALLOC)
        hit.hit.stack_hash = stack_hash();
    if (is_traced[site])
        trace(hit, visit);
    if (!firing)
        return 0;
    if (returns_error(site))
        way_out_follow(stack, hit.serial);
    if (way_out_is_control())
        return 0;
    hit.hit.operation = visit->operation ? ledger_add_text(visit->operation) : 0;
    hit.hit.is_optional = visit->is_optional;
    visit->fault = fire(&hit, firing);
    return hit.hit.error;
}

/* A rank may die wherever it is about to take a step together with others. */
static void visit_kill_site(const struct visit *step)
{
    enum site site = step->site;
    bool is_shared_step = site == SITE_COMM_SET || site == SITE_NEXTCID || site == SITE_ACTIVATE ||
                          site == SITE_COLL_SELECT || site == SITE_COLLECTIVE;

    if (!is_shared_step || !layout_is_fault_tolerant() || !faults_need_visits(SITE_KILL) ||
        !visit_site(&(struct visit){SITE_KILL, step->creation,
                                    step->operation ? step->operation : site_specs[site].name}))
        return;
    ledger.header->state = LEDGER_KILLED;
    raise(SIGKILL);
}

int fault_at_visit(struct visit *visit)
{
    history_sample();
    if (!shim.sites_are_on)
        return 0;
    visit_kill_site(visit);
    return visit_site(visit);
}

void fault_happened(enum site site, const struct creation *creation, int error)
{
    struct ledger_event hit = {.kind = (uint8_t)site, .hit = {.error = error, .is_real = true}};
    const struct call_spec *spec = find_call(&(struct visit){site, creation}, &hit.serial);

    /* After a fault, a failed step is that fault's doing. With fault tolerance it is routine. */
    if (!spec || call_starts_or_ends_mpi(spec) || ledger.header->fired_rules ||
        faults_pending(hit.serial, SITE_COUNT) || layout_is_fault_tolerant())
        return;
    const struct stack *stack = stack_capture();
    hit.call = ledger_call_name(spec);
    hit.stack = stack->slot;
    way_out_follow(stack, hit.serial);
    add_fault(&hit);
}

void fault_takes_effect(uint32_t slot)
{
    const struct fault *fault;

    LL_SEARCH_SCALAR(awaiting_result, fault, slot, slot);
    if (!fault)
        return;
    const struct stack *stack = stack_capture();
    ledger_event(slot)->stack = stack->slot;
    way_out_follow(stack, ledger_event(slot)->serial);
}

bool fault_in_allocation(const void *caller)
{
    struct visit visit = {SITE_ALLOC};

    if (!shim.is_on || this_thread.holds_lock || this_thread.is_finding_symbols ||
        !find_call(&visit, &(uint64_t){0}))
        return false;
    lock_acquire();
    bool fails = allocation_is_for_mpi(caller) && visit_site(&visit) != 0;
    lock_release();
    return fails;
}

/* Repeats are counted on the first record, so that `times=all` does not grow the ledger. */
static void keep_or_count_as_repeat(struct fault *fault)
{
    const struct ledger_event *event = ledger_event(fault->slot);
    struct fault *earlier;

    LL_FOREACH (with_result, earlier) {
        struct ledger_event *same = ledger_event(earlier->slot);
        if (same->stack == event->stack && same->kind == event->kind &&
            same->flags == event->flags && same->call == event->call &&
            same->hit.is_real == event->hit.is_real) {
            if (ledger.header->last_fault == fault->slot)
                ledger.header->last_fault = earlier->slot;
            same->count += same->count < INT32_MAX;
            ledger_release_chain(event->hit.operation);
            ledger_release(fault->slot);
            arena_free(fault, sizeof *fault);
            return;
        }
    }
    LL_PREPEND(with_result, fault);
}

void faults_record_result(uint64_t serial, int result)
{
    for (struct fault **link = &awaiting_result; *link;) {
        struct fault *fault = *link;
        struct ledger_event *event = ledger_event(fault->slot);
        if (event->serial != serial) {
            link = &fault->next;
            continue;
        }
        *link = fault->next;
        event->hit.returned = result;
        event->flags |= result ? FLAG_REPORTED : FLAG_SWALLOWED;
        keep_or_count_as_repeat(fault);
        quarantine_keep_blocks(false);
    }
}

bool faults_pending(uint64_t serial, enum site site)
{
    for (const struct fault *fault = awaiting_result; fault; fault = fault->next) {
        const struct ledger_event *event = ledger_event(fault->slot);
        if (event->serial == serial && (site == SITE_COUNT || event->kind == site))
            return true;
    }
    return false;
}

bool faults_await_result(void)
{
    return awaiting_result != NULL;
}
