#include "preload/balance.h"

#include <sys/param.h>

#include "preload/holders.h"
#include "preload/layout.h"
#include "preload/pending_requests.h"
#include "preload/stacks.h"

enum {
    MAX_ANCHORS = 48,
    ANCHORED_PROCS = 8,
};

static uint32_t touched;
/* With all that a look needs in one place, since every constructor looks at all of them. */
static struct anchor {
    const int32_t *count;
    int32_t last_count;
    uint32_t slot;
} anchors[MAX_ANCHORS];
static unsigned anchor_count;

void balance_touch_first(struct object *object)
{
    object->is_touched = true;
    object_pin(object)->next_touched = touched;
    touched = object->slot;
}

/* The caller unpins it. */
static struct object *take_touched(void)
{
    if (!touched)
        return NULL;
    struct object *object = object_at(touched);
    touched = object->next_touched;
    object->is_touched = false;
    return object;
}

void balance_touch_anchors(void)
{
    /* One whose holders have changed is touched already. */
    for (struct anchor *anchor = anchors; anchor < anchors + anchor_count; anchor++) {
        int32_t count = __atomic_load_n(anchor->count, __ATOMIC_RELAXED);
        if (count != anchor->last_count)
            balance_touch(object_at(anchor->slot));
        anchor->last_count = count;
    }
}

void balance_drop_anchor(const struct object *object)
{
    for (unsigned index = 0; index < anchor_count; index++) {
        if (anchors[index].slot == object->slot)
            anchors[index] = anchors[--anchor_count];
    }
}

static int32_t expected_count(const struct object *object)
{
    int32_t expected = 0;

    for (unsigned kind = 0; kind < HELD_KINDS; kind++)
        expected += object->held[kind];
    return expected;
}

static int32_t actual_count(const struct object *object)
{
    return object_has(object, FLAG_DEAD) ? 0 : layout_count(object_address(object));
}

static int32_t new_excess(const struct object *object)
{
    return actual_count(object) - expected_count(object) - object->drift;
}

/* The BML retains a proc at first contact on some paths and not on others. */
static void confirm_contacts(struct object *proc)
{
    /* Another thread may be between the retain and the contact's birth, in either order. */
    bool may_be_early = layout_threads_run();
    int32_t excess = new_excess(proc) + (may_be_early ? proc->drift : 0);
    int32_t confirmed = MAX(MIN(excess, MAX(proc->unconfirmed, 0)), MIN(proc->unconfirmed, 0));

    proc->held[HOLDER_TRANSPORTS] += confirmed;
    proc->unconfirmed = may_be_early ? proc->unconfirmed - confirmed : 0;
}

/* Takes up to `excess` back from the imbalances of the opposite sign; returns what is left. */
static int32_t cancel(struct object *object, int32_t excess)
{
    for (uint32_t *link = &object->imbalances; *link && excess;) {
        struct object *entry = object_at(*link);
        int32_t *earlier = &entry->record->imbalance.excess;
        if ((*earlier > 0) != (excess > 0)) {
            int32_t taken = abs(excess) < abs(*earlier) ? excess : -*earlier;
            *earlier += taken;
            excess -= taken;
        }
        if (*earlier) {
            link = &entry->older;
            continue;
        }
        *link = entry->older;
        ledger_release(entry->slot);
        object_unpin(object);
    }
    return excess;
}

void balance_withdraw_surpluses(struct object *object)
{
    if (object->imbalances)
        cancel(object, -INT32_MAX);
    object->drift = MIN(object->drift, 0);
}

static void record_imbalance(struct object *object, int32_t excess, int32_t requests,
                             const struct call *call)
{
    uint32_t stack = stack_capture(call->caller)->slot;

    for (uint32_t slot = object->imbalances; slot; slot = object_at(slot)->older) {
        struct ledger_event *earlier = ledger_event(slot);
        if (earlier->stack == stack && (earlier->imbalance.excess > 0) == (excess > 0)) {
            earlier->imbalance.excess += excess;
            return;
        }
    }
    struct object *entry = object_reserve(object_class(object));
    struct ledger_event *event = entry->record;
    event->flags = (call->went_wrong ? FLAG_FAULTED : 0) |
                   (call->lacks_handle && excess < 0 ? FLAG_BY_PROGRAM : 0);
    event->call = ledger_call_name(call->spec);
    event->stack = stack;
    event->serial = call->serial;
    event->target = object_pin(object)->slot;
    event->imbalance.excess = excess;
    event->imbalance.expected = expected_count(object) + requests;
    event->imbalance.actual = actual_count(object);
    memcpy(event->imbalance.holders, object->held, sizeof object->held);
    event->imbalance.holders[HOLDER_REQUESTS] = requests;
    ledger_publish(entry->slot, RECORD_IMBALANCE);
    entry->older = object->imbalances;
    object->imbalances = entry->slot;
}

static void blame(struct object *object, int32_t excess, int32_t requests, const struct call *call)
{
    int32_t earlier_drift = object->drift;

    object->drift += excess;
    /* Under threads any difference may be passing. Otherwise only a surplus may be, from a holder
     * such as an open RMA epoch; and since procs have no such holders, theirs never is. */
    if (layout_threads_run() || (excess < 0 && object_class(object) != CLASS_PROC)) {
        excess = cancel(object, excess);
        if (earlier_drift > 0 && object->drift >= 0 && excess < 0)
            return; /* it was a newborn's, which has no record */
    }
    bool is_lost_newborn = object->record->serial >= call->serial && expected_count(object) == 0;
    if (excess && !is_lost_newborn)
        record_imbalance(object, excess, requests, call);
}

static void check(struct object *object, const struct call *call, bool *has_rescanned)
{
    int32_t excess = new_excess(object);
    int32_t requests = 0;

    if (object_class(object) == CLASS_PROC && (excess || object->unconfirmed)) {
        if (!*has_rescanned)
            holders_scan_open_groups();
        *has_rescanned = true;
        confirm_contacts(object);
        excess = new_excess(object);
    } else if (object_class(object) == CLASS_COMMUNICATOR) {
        if (excess > 0)
            requests = MIN(excess, pending_requests_on(object_address(object)));
        excess -= requests;
        object->record->flags = (object->record->flags & ~FLAG_BUSY) | (requests ? FLAG_BUSY : 0);
    }
    object->record->count = actual_count(object);
    if (excess)
        blame(object, excess, requests, call);
    object->is_frozen = object_has(object, FLAG_DEAD);
}

static bool can_be_checked(const struct object *object)
{
    return !object->is_frozen && !object->is_deferred && !object->is_queued &&
           (object_has(object, FLAG_DEAD) || object_is_readable(object));
}

void balance_check(const struct call *call)
{
    bool has_rescanned = false;

    for (struct object *object; (object = take_touched()); object_unpin(object)) {
        if (can_be_checked(object))
            check(object, call, &has_rescanned);
    }
}

void balance_skip(void)
{
    for (struct object *object; (object = take_touched());)
        object_unpin(object);
}

void balance_accept_initial_counts(bool gives_session)
{
    unsigned procs = 0;

    balance_skip();
    anchor_count = 0;
    EACH (object) {
        enum object_class class = object_class(object);
        bool is_for_program =
            gives_session && class == CLASS_SESSION && !object_has(object, FLAG_PREDEFINED);
        if (!object_is_readable(object) || !object_has(object, FLAG_INITIAL) ||
            !class_is_counted(class) || is_for_program)
            continue;
        if (class == CLASS_PROC)
            confirm_contacts(object);
        int32_t requests =
            class == CLASS_COMMUNICATOR ? pending_requests_on(object_address(object)) : 0;
        object->held[HOLDER_LIBRARY] += new_excess(object) - requests;
        object->record->count = actual_count(object);
        if (anchor_count < MAX_ANCHORS && (class != CLASS_PROC || procs++ < ANCHORED_PROCS))
            anchors[anchor_count++] = (struct anchor){layout_count_address(object_address(object)),
                                                      object->record->count, object->slot};
    }
}
