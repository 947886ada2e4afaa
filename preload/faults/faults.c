#include "preload/faults/faults.h"

#include "inject/decide.h"
#include "inject/variables.h"
#include "preload/base/lock.h"
#include "preload/base/symbols.h"
#include "preload/checks/memcheck.h"
#include "preload/checks/quarantine.h"
#include "preload/checks/refcount_history.h"
#include "preload/faults/way_out.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_TRACED_HITS = 1000000,
    FIRST_LIBC_DEPTH = 8,
    MAX_LIBC_DEPTH = 64,
};

struct fault {
    uint32_t slot;
    struct fault *next;
};

static struct rule_set rules;
static struct rule_progress progress[MAX_RULES];
static bool is_traced[SITE_COUNT];
static uint32_t hits[SITE_COUNT][CALL_COUNT];
static struct fault *awaiting_result;
static struct fault *with_result;

static void read_traced_sites(const char *list)
{
    char names[256];
    char *rest = names;

    strncpy(names, list, sizeof names - 1);
    names[sizeof names - 1] = '\0';
    for (const char *name; (name = strsep(&rest, ","));) {
        enum site site = site_from_name(name);
        if (site != SITE_COUNT)
            is_traced[site] = true;
    }
}

const char *faults_start(void)
{
    const char *text = variable_value(VARIABLE_INJECT);
    const char *traced = variable_value(VARIABLE_TRACE);

    if (text && !rules_parse(&rules, text))
        return rules.message;
    ledger.header->rules = ledger_add_text(rules.count ? text : "");
    read_traced_sites(traced ? traced : "");
    return NULL;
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

static bool has_caller(const char *glob)
{
    return stack_matches(stack_capture(NULL), glob);
}

static void trace(const struct ledger_event *hit)
{
    static unsigned traced_hits;

    if (traced_hits == MAX_TRACED_HITS) {
        ledger.header->flags |= LEDGER_CUT_SHORT;
        return;
    }
    traced_hits++;
    ledger_add_event(RECORD_HIT, hit);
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

static int fire(struct ledger_event *hit, unsigned firing)
{
    struct fault *fault = arena_alloc(sizeof *fault);

    hit->hit.error = rules.rules[__builtin_ctz(firing)].error;
    hit->count = 1;
    fault->slot = ledger_add_event(RECORD_FAULT, hit);
    LL_PREPEND(awaiting_result, fault);
    ledger.header->fired_rules |= firing;
    ledger.header->fault_serial = hit->serial;
    ledger.header->fault_creation = hit->hit.creation;
    for (unsigned depth = 0; depth < thread_calls.depth; depth++) {
        struct active_call *call = &thread_calls.stack[depth];
        call->went_wrong |= call->program_call->serial == hit->serial;
    }
    quarantine_keep_blocks(true);
    memcheck_note_fault();
    return hit->hit.error;
}

/* Finds the call that a visit of a site belongs to, and returns whether that call may be failed. A
 * nonblocking creation continues inside whichever call drives Open MPI's progress, but its visits
 * belong to the call that started it. */
static bool find_call(const struct creation *creation, const struct call_spec **spec,
                      uint64_t *serial)
{
    const struct active_call *program_call = current_program_call();

    if (creation && nonblocking_creation_find(creation->serial)) {
        *spec = creation->spec;
        *serial = creation->serial;
    } else if (program_call) {
        *spec = program_call->spec;
        *serial = program_call->serial;
    }
    return *spec && call_can_be_failed(*spec) && shim.phase != PHASE_STARTING;
}

static int visit_site(enum site site, const struct creation *creation)
{
    const struct call_spec *spec = NULL;
    struct ledger_event hit = {.kind = (uint8_t)site};

    if (!find_call(creation, &spec, &hit.serial))
        return 0;
    hit.call = ledger_call_name(spec);
    hit.hit.nth = ++hits[site][call_id(spec)];
    if (creation) {
        hit.hit.creation = creation->key;
        hit.hit.participants = creation->participants;
        hit.hit.step = site == SITE_FREE ? 1 : creation->step;
    } else {
        hit.hit.step = site == SITE_ALLOC ? ++current_program_call()->allocations : 1;
    }
    unsigned firing = firing_rules(&(struct site_visit){
        site, spec->name, (uint32_t)ledger.header->rank, hit.hit.creation, has_caller});
    if (!firing && !is_traced[site])
        return 0;
    const struct stack *stack = stack_capture(NULL);
    hit.stack = stack->slot;
    if (is_traced[site])
        trace(&hit);
    if (!firing)
        return 0;
    /* proc_resolve returns no error, so there is no error path to follow. */
    if (site != SITE_PROC_RESOLVE)
        way_out_follow(stack, hit.serial);
    return fire(&hit, firing);
}

int fault_at(enum site site, const struct creation *creation)
{
    history_sample();
    return shim.sites_are_on ? visit_site(site, creation) : 0;
}

static bool acts_for_caller(const void *address)
{
    const struct module *module = module_of_code(address);

    return address_is_in_shim(address) ||
           (module && module->role == MODULE_SYSTEM && !module->is_loader);
}

/* Whether Open MPI asked for this allocation. Frames in the C library are skipped, because it
 * allocates on its caller's behalf. The loader's allocations do not count, because it ends the
 * process when some of them fail. Nor do those of the program's callbacks. */
static bool is_made_by_mpi(const void *caller)
{
    void *addresses[MAX_LIBC_DEPTH];

    /* Unwinding is slow, so it goes only as far as it has to. */
    for (int depth = FIRST_LIBC_DEPTH; acts_for_caller(caller) && depth <= MAX_LIBC_DEPTH;
         depth *= 2) {
        int found = stack_addresses(addresses, depth);
        for (int index = 0; index < found && acts_for_caller(caller); index++)
            caller = addresses[index];
    }
    const struct module *module = module_of_code(caller);
    return module && module->role == MODULE_MPI;
}

bool fault_in_allocation(const void *caller)
{
    if (!shim.is_on || this_thread.holds_lock || !current_program_call() ||
        this_thread.is_finding_symbols || !call_can_be_failed(current_program_call()->spec))
        return false;
    lock_acquire();
    bool fails = is_made_by_mpi(caller) && visit_site(SITE_ALLOC, NULL) != 0;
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
            same->flags == event->flags && same->call == event->call) {
            same->count += same->count < INT32_MAX;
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
