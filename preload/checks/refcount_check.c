#include "preload/checks/refcount_check.h"

#include <sys/param.h>

#include "preload/model/holders.h"
#include "preload/model/requests.h"
#include "preload/ompi/layout.h"
#include "preload/ompi/retain_rules.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_ALWAYS_CHECKED = 48,
    MAX_ALWAYS_CHECKED_PROCS = 8,
};

/* The always-checked objects. Their counts are read after most calls, so each entry has all that is
 * needed to notice a change without loading the struct object. */
static struct always_checked {
    const int32_t *count;
    int32_t last_count;
    uint32_t slot;
} always_checked[MAX_ALWAYS_CHECKED];
static unsigned always_checked_count;

void refcount_mark_always_checked(void)
{
    /* Comparing counts is enough: an object whose holders have changed is already marked for a
     * check. */
    for (struct always_checked *entry = always_checked;
         entry < always_checked + always_checked_count; entry++) {
        int32_t count = __atomic_load_n(entry->count, __ATOMIC_RELAXED);
        if (count != entry->last_count)
            object_mark_for_check(object_at(entry->slot));
        entry->last_count = count;
    }
}

void refcount_drop_always_checked(const struct object *object)
{
    for (unsigned index = 0; index < always_checked_count; index++) {
        if (always_checked[index].slot == object->slot)
            always_checked[index] = always_checked[--always_checked_count];
    }
}

static int32_t expected_count(const struct object *object)
{
    int32_t expected = 0;

    for (unsigned kind = 0; kind < STORED_HOLDER_KINDS; kind++)
        expected += object->holder_counts[kind];
    return expected;
}

static int32_t actual_count(const struct object *object)
{
    return object_has(object, FLAG_DEAD) ? 0 : layout_count(object_address(object));
}

static int32_t new_excess(const struct object *object)
{
    return actual_count(object) - expected_count(object) - object->reported_excess;
}

/* The BML retains a proc at first contact on some paths and not on others. */
static void confirm_contacts(struct object *proc)
{
    /* With threads, this check may run between another thread's retain and the contact's birth,
     * which come in either order. So a contact stays unconfirmed until its reference shows up, and
     * it may explain an excess that was reported earlier. */
    bool may_be_early = layout_threads_run();
    int32_t excess = new_excess(proc) + (may_be_early ? proc->reported_excess : 0);
    int32_t confirmed =
        MAX(MIN(excess, MAX(proc->unconfirmed_contacts, 0)), MIN(proc->unconfirmed_contacts, 0));

    proc->holder_counts[HOLDER_TRANSPORTS] += confirmed;
    proc->unconfirmed_contacts = may_be_early ? proc->unconfirmed_contacts - confirmed : 0;
}

/* Cancels `excess` against the object's earlier imbalances of the opposite sign, and removes those
 * that reach zero. Returns the part of `excess` that is left. */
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

void refcount_withdraw_surpluses(struct object *object)
{
    if (object->imbalances)
        cancel(object, -INT32_MAX);
    object->reported_excess = MIN(object->reported_excess, 0);
}

static void record_imbalance(struct object *object, int32_t excess, int32_t requests,
                             const struct active_call *call)
{
    uint32_t stack = stack_capture()->slot;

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
    memcpy(event->imbalance.holders, object->holder_counts, sizeof object->holder_counts);
    event->imbalance.holders[HOLDER_REQUESTS] = requests;
    ledger_publish(entry->slot, RECORD_IMBALANCE);
    entry->older = object->imbalances;
    object->imbalances = entry->slot;
}

/* Whether a release that no known holder explains may be that of a holder we cannot see. It is not
 * if the program has freed a handle that it does not hold. Nor does an error path have reason to
 * drop a reference that an earlier call took. */
static bool may_be_hidden_holder(const struct object *object, const struct active_call *call)
{
    bool was_taken_earlier =
        object->imbalances && ledger_event(object->imbalances)->serial != call->serial;

    return !retain_rules_of(object_class(object))->has_only_known_holders &&
           !(call->lacks_handle && call->subject == object) &&
           !(call->went_wrong && was_taken_earlier);
}

static void blame(struct object *object, int32_t excess, int32_t requests,
                  const struct active_call *call)
{
    int32_t earlier_excess = object->reported_excess;

    object->reported_excess += excess;
    /* A change may only undo a temporary difference that was recorded earlier. With threads, a
     * difference of either sign can be temporary. Without them, only a surplus can, while a holder
     * that we cannot see exists, such as an open RMA epoch. Procs have no such holders. */
    if (layout_threads_run() || (excess < 0 && may_be_hidden_holder(object, call))) {
        excess = cancel(object, excess);
        if (earlier_excess > 0 && object->reported_excess >= 0 && excess < 0)
            /* This undoes a surplus that has no imbalance record, because the object had no holder
             * at all when the call that made it ended (see is_new_without_holders below). */
            return;
    }
    bool is_new_without_holders =
        object->record->serial >= call->serial && expected_count(object) == 0;
    if (excess && !is_new_without_holders)
        record_imbalance(object, excess, requests, call);
}

static void check(struct object *object, const struct active_call *call, bool *has_rescanned)
{
    int32_t excess = new_excess(object);
    int32_t requests = 0;

    if (object_class(object) == CLASS_PROC && (excess || object->unconfirmed_contacts)) {
        if (!*has_rescanned)
            holders_scan_unresolved_groups();
        *has_rescanned = true;
        confirm_contacts(object);
        excess = new_excess(object);
    } else if (object_class(object) == CLASS_COMMUNICATOR) {
        /* Counting is slow when there are many requests, so an unchanged number is taken on trust.
         */
        if (excess > 0)
            requests = excess == object->pending_requests
                           ? excess
                           : requests_pending_on(object_address(object), excess);
        object->pending_requests = requests;
        excess -= requests;
        object->record->flags =
            (object->record->flags & ~FLAG_HELD_BY_REQUEST) | (requests ? FLAG_HELD_BY_REQUEST : 0);
    }
    object->record->count = actual_count(object);
    if (excess)
        blame(object, excess, requests, call);
    object->is_frozen = object_has(object, FLAG_DEAD);
}

static bool can_be_checked(const struct object *object)
{
    return !object->is_frozen && !object->is_nonblocking && !object->is_queued &&
           (object_has(object, FLAG_DEAD) || object_is_readable(object));
}

void refcount_check(const struct active_call *call)
{
    bool has_rescanned = false;

    for (struct object *object; (object = object_take_next_to_check()); object_unpin(object)) {
        if (can_be_checked(object))
            check(object, call, &has_rescanned);
    }
}

void refcount_skip_check(void)
{
    for (struct object *object; (object = object_take_next_to_check());)
        object_unpin(object);
}

void refcount_accept_initial(bool returns_session)
{
    unsigned procs = 0;

    refcount_skip_check();
    always_checked_count = 0;
    EACH_OBJECT (object) {
        enum object_class class = object_class(object);
        bool is_for_program =
            returns_session && class == CLASS_SESSION && !object_has(object, FLAG_PREDEFINED);
        if (!object_is_readable(object) || !object_has(object, FLAG_INITIAL) ||
            !class_is_counted(class) || is_for_program)
            continue;
        if (class == CLASS_PROC)
            confirm_contacts(object);
        int32_t requests = class == CLASS_COMMUNICATOR
                               ? requests_pending_on(object_address(object), INT32_MAX)
                               : 0;
        object->holder_counts[HOLDER_LIBRARY] += new_excess(object) - requests;
        object->record->count = actual_count(object);
        if (always_checked_count < MAX_ALWAYS_CHECKED &&
            (class != CLASS_PROC || procs++ < MAX_ALWAYS_CHECKED_PROCS))
            always_checked[always_checked_count++] = (struct always_checked){
                layout_count_address(object_address(object)), object->record->count, object->slot};
    }
}
