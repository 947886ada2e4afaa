#include "preload/faults.h"

#include "inject/decide.h"
#include "preload/deferred.h"
#include "preload/forking.h"
#include "preload/guard.h"
#include "preload/heap_hooks.h"
#include "preload/lifecycle.h"
#include "preload/memcheck.h"
#include "preload/quarantine.h"
#include "preload/stacks.h"
#include "preload/symbols.h"
#include "preload/watch.h"

enum {
    MAX_TRACED_HITS = 1000000
};

struct fault {
    uint32_t slot;
    struct fault *next;
};

bool faults_are_set;

static struct rule_set rules;
static struct rule_progress progress[MAX_RULES];
static bool is_traced[SITE_COUNT];
static uint32_t hits[SITE_COUNT][CALL_COUNT];
static struct fault *unresolved;
static struct fault *resolved;

static void read_traced_sites(const char *list)
{
    char names[256];
    char *rest = names;

    strncpy(names, list, sizeof names - 1);
    names[sizeof names - 1] = '\0';
    for (const char *name; (name = strsep(&rest, ","));) {
        enum site site = site_from_name(name);
        if (site != SITE_COUNT)
            faults_are_set = is_traced[site] = true;
    }
}

const char *faults_start(void)
{
    const char *text = getenv("COMMFAULT_INJECT");
    const char *traced = getenv("COMMFAULT_TRACE");

    if (text && !rules_parse(&rules, text))
        return rules.message;
    ledger->rules = ledger_add_text(rules.count ? text : "");
    faults_are_set = rules.count > 0;
    read_traced_sites(traced ? traced : "");
    bool heap_is_a_site = is_traced[SITE_ALLOC];
    for (unsigned index = 0; index < rules.count; index++)
        heap_is_a_site |= rules.rules[index].site == SITE_ALLOC;
    if (heap_is_a_site)
        heap_set_up(HEAP_IS_A_SITE);
    else
        heap_set_up(rules.count ? HEAP_MAY_HOLD_BLOCKS : HEAP_IS_PLAIN);
    return NULL;
}

static bool has_caller(const char *glob, const void *stack)
{
    return stack_matches(stack, glob);
}

static void trace(const struct ledger_event *hit)
{
    static unsigned traced_hits;

    if (traced_hits == MAX_TRACED_HITS) {
        ledger->flags |= LEDGER_CUT_SHORT;
        return;
    }
    traced_hits++;
    ledger_add_event(RECORD_HIT, hit);
}

/* Every rule sees the occasion, so that none's count depends on another's firing. */
static unsigned firing_rules(const struct occasion *occasion)
{
    unsigned firing = 0;

    for (unsigned index = 0; index < rules.count; index++)
        firing |= (unsigned)rule_fires(&rules.rules[index], &progress[index], occasion) << index;
    return firing;
}

static int fire(struct ledger_event *hit, unsigned firing)
{
    struct fault *fault = arena_alloc(sizeof *fault);

    hit->hit.error = rules.rules[__builtin_ctz(firing)].error;
    hit->count = 1;
    fault->slot = ledger_add_event(RECORD_FAULT, hit);
    LL_PREPEND(unresolved, fault);
    ledger->fired_rules |= firing;
    ledger->fault_serial = hit->serial;
    ledger->fault_creation = hit->hit.creation;
    for (unsigned depth = 0; depth < thread_calls.depth; depth++) {
        struct call *call = &thread_calls.stack[depth];
        call->went_wrong |= call->origin->serial == hit->serial;
    }
    quarantine_hold_blocks(true);
    memcheck_note_fault();
    return hit->hit.error;
}

/* A nonblocking construction goes on inside whichever call happens to drive the progress. */
static bool find_call(const struct creation *creation, const struct call_spec **spec,
                      uint64_t *serial)
{
    const struct call *origin = frame_origin();

    if (creation && deferred_is_under_way(creation->serial)) {
        *spec = creation->spec;
        *serial = creation->serial;
    } else if (origin) {
        *spec = origin->spec;
        *serial = origin->serial;
    }
    return *spec && call_can_be_failed(*spec) && phase != PHASE_STARTING;
}

static int reach(enum site site, const struct creation *creation, const struct stack *stack)
{
    const struct call_spec *spec = NULL;
    struct ledger_event hit = {.kind = (uint8_t)site, .stack = stack->slot};

    if (!find_call(creation, &spec, &hit.serial))
        return 0;
    hit.call = ledger_call_name(spec);
    hit.hit.nth = ++hits[site][call_id(spec)];
    if (creation) {
        hit.hit.creation = creation->key;
        hit.hit.participants = creation->participants;
        hit.hit.step = site == SITE_FREE ? 1 : creation->step;
    } else {
        hit.hit.step = site == SITE_ALLOC ? ++frame_origin()->allocations : 1;
    }
    if (is_traced[site])
        trace(&hit);
    unsigned firing = firing_rules(&(struct occasion){site, spec->name, (uint32_t)ledger->rank,
                                                      hit.hit.creation, has_caller, stack});
    if (firing && site == SITE_ALLOC && forking_is_wanted()) {
        if (!forking_split(spec->name, hit.hit.nth))
            return 0;
        /* The child is a job with this one rule, which has now fired. */
        int error = fire(&hit, firing);
        ledger->fired_rules = 1;
        rules.count = 0;
        heap_set_up(HEAP_MAY_HOLD_BLOCKS);
        return error;
    }
    return firing ? fire(&hit, firing) : 0;
}

int fault_at(enum site site, const struct creation *creation)
{
    watch_sample();
    return faults_are_set ? reach(site, creation, stack_capture(NULL)) : 0;
}

/* The C library allocates on its caller's behalf. The loader's allocations are left alone, since
 * it ends the process over some; so are those of the program's callbacks. */
static bool is_made_by_mpi(const struct stack *stack)
{
    for (unsigned index = 0; index < stack->depth; index++) {
        const struct module *module = module_at(stack->addresses[index]);
        if (address_is_in_shim(stack->addresses[index]))
            continue;
        if (!module || module->role != MODULE_SYSTEM || module->is_loader)
            return module && module->role == MODULE_MPI;
    }
    return false;
}

bool fault_in_allocation(void)
{
    if (!shim_is_on || inside_guard || !frame_origin() || symbols_are_being_found ||
        !call_can_be_failed(frame_origin()->spec))
        return false;
    guard_enter();
    const struct stack *stack = stack_capture(NULL);
    bool fails = is_made_by_mpi(stack) && reach(SITE_ALLOC, NULL, stack) != 0;
    guard_leave();
    return fails;
}

/* Repeats are counted on the first record, so that `times=all` does not grow the ledger. */
static void keep_or_fold(struct fault *fault)
{
    const struct ledger_event *event = ledger_event(fault->slot);
    struct fault *earlier;

    LL_FOREACH (resolved, earlier) {
        struct ledger_event *twin = ledger_event(earlier->slot);
        if (twin->stack == event->stack && twin->kind == event->kind &&
            twin->flags == event->flags && twin->call == event->call) {
            twin->count += twin->count < INT32_MAX;
            ledger_release(fault->slot);
            arena_free(fault, sizeof *fault);
            return;
        }
    }
    LL_PREPEND(resolved, fault);
}

void faults_resolve(uint64_t serial, int result)
{
    for (struct fault **link = &unresolved; *link;) {
        struct fault *fault = *link;
        struct ledger_event *event = ledger_event(fault->slot);
        if (event->serial != serial) {
            link = &fault->next;
            continue;
        }
        *link = fault->next;
        event->hit.returned = result;
        event->flags |= result ? FLAG_REPORTED : FLAG_SWALLOWED;
        keep_or_fold(fault);
        quarantine_hold_blocks(false);
    }
}

bool faults_pending(uint64_t serial, enum site site)
{
    for (const struct fault *fault = unresolved; fault; fault = fault->next) {
        const struct ledger_event *event = ledger_event(fault->slot);
        if (event->serial == serial && (site == SITE_COUNT || event->kind == site))
            return true;
    }
    return false;
}
