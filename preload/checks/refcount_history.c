#include "preload/checks/refcount_history.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "common/ompi_facts.h"
#include "inject/variables.h"
#include "inject/watchpoint.h"
#include "preload/base/lock.h"
#include "preload/base/traps.h"
#include "preload/model/active_calls.h"
#include "preload/model/heap_objects.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_CHANGES = 200000
};

struct watch {
    enum object_class class;
    uint32_t ordinal;
    void *address;  /* NULL while nothing is watched */
    int descriptor; /* negative when there is no watchpoint, and the count is polled */
    int32_t count;
    uint64_t retaining_serial; /* of the last call that raised the count */
};

static unsigned watch_count;
static const char *watched_class; /* if it is named, and is none of enum object_class */
static struct watch watches[WATCHPOINT_SLOTS];

static void record_change(struct watch *watch, uint32_t stack, unsigned flags)
{
    static uint32_t sequence;
    const struct active_call *program_call = current_program_call();
    int32_t count = layout_count(watch->address);

    if (sequence == MAX_CHANGES) {
        ledger.header->flags |= LEDGER_CUT_SHORT;
        return;
    }
    ledger_add_event(
        RECORD_HISTORY,
        &(struct ledger_event){
            .kind = (uint8_t)watch->class,
            .flags = (uint16_t)flags,
            .call = ledger_call_name(program_call ? program_call->spec : shim.finalizing_call),
            .stack = stack,
            .count = count,
            .serial = program_call ? program_call->serial : 0,
            .history = {watch->ordinal, count - watch->count, ++sequence}});
    if (program_call && watch->count > 0 && count > watch->count)
        watch->retaining_serial = program_call->serial;
    watch->count = count;
}

static bool has_changed(const struct watch *watch)
{
    return watch->address && layout_count(watch->address) != watch->count;
}

static bool on_write(const siginfo_t *info, ucontext_t *context)
{
    (void)info;
    (void)context;
    if (!shim.is_on || this_thread.holds_lock)
        return true;
    lock_acquire();
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->descriptor >= 0 && has_changed(watch))
            record_change(watch, stack_capture_interrupted(false), 0);
    }
    lock_release();
    return true;
}

void history_sample(void)
{
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->descriptor < 0 && has_changed(watch))
            record_change(watch, stack_capture()->slot, FLAG_SAMPLED);
    }
}

bool history_start(void)
{
    char *rest = (char *)variable_value(VARIABLE_WATCH);

    if (rest && isalpha((unsigned char)*rest)) {
        watched_class = rest;
        watch_count = WATCHPOINT_SLOTS;
    }
    while (rest && *rest && watch_count < WATCHPOINT_SLOTS) {
        struct watch *watch = &watches[watch_count++];
        watch->class = (enum object_class)strtoul(rest, &rest, 10);
        watch->ordinal = (uint32_t)strtoul(rest + (*rest != '\0'), &rest, 10);
        rest += *rest != '\0';
    }
    return watch_count > 0;
}

static void start_watching(struct watch *watch, void *address, uint32_t birth_stack)
{
    watch->address = address;
    watch->descriptor = !shim.under_valgrind && traps_subscribe(TRAP_WATCHPOINTS, on_write)
                            ? watchpoint_open(layout_count_address(address))
                            : -1;
    if (watch->descriptor < 0)
        ledger.header->flags |= LEDGER_NO_WATCHPOINTS;
    record_change(watch, birth_stack, 0);
}

static void stop_watching(struct watch *watch)
{
    if (watch->address && watch->descriptor >= 0)
        close(watch->descriptor);
    *watch = (struct watch){.class = CLASS_NONE};
}

void history_watch_if_wanted(struct object *object)
{
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (!watched_class && !watch->address && shim.phase == PHASE_RUNNING &&
            watch->class == object_class(object) &&
            watch->ordinal == object->record->object.ordinal)
            start_watching(watch, object_address(object), object->record->stack);
    }
}

/* The watchpoints go round, but one stays while the call that has retained its object runs. */
void history_watch_if_of_class(void *address, const char *descriptor_name)
{
    static unsigned turn;

    if (!watched_class || strcmp(watched_class, ompi_class_in_reports(descriptor_name)) != 0)
        return;
    const struct active_call *call = current_program_call();
    for (unsigned tries = 0; tries < WATCHPOINT_SLOTS; tries++) {
        struct watch *watch = &watches[turn++ % WATCHPOINT_SLOTS];
        if (call && watch->address && watch->retaining_serial == call->serial)
            continue;
        stop_watching(watch);
        *watch = (struct watch){.class = CLASS_NONE, .ordinal = address_hash(address)};
        start_watching(watch, address, 0);
        return;
    }
}

void history_stop_watching(const void *address)
{
    history_sample();
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->address == address)
            stop_watching(watch);
    }
}

bool history_is_watching(const void *address)
{
    for (const struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->address == address)
            return true;
    }
    return false;
}
