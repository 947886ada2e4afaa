#include "preload/checks/refcount_history.h"

#include <unistd.h>

#include "inject/variables.h"
#include "inject/watchpoint.h"
#include "preload/base/lock.h"
#include "preload/base/traps.h"
#include "preload/model/active_calls.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_CHANGES = 200000
};

struct watch {
    enum object_class class;
    uint32_t ordinal;
    const struct object *object;
    int descriptor; /* negative when there is no watchpoint, and the count is polled */
    int32_t count;
};

static unsigned watch_count;
static struct watch watches[WATCHPOINT_SLOTS];

static void record_change(struct watch *watch, uint32_t stack, unsigned flags)
{
    static uint32_t sequence;
    const struct active_call *program_call = current_program_call();
    int32_t count = layout_count(object_address(watch->object));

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
    watch->count = count;
}

static bool has_changed(const struct watch *watch)
{
    return watch->object && layout_count(object_address(watch->object)) != watch->count;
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

    while (rest && *rest && watch_count < WATCHPOINT_SLOTS) {
        struct watch *watch = &watches[watch_count++];
        watch->class = (enum object_class)strtoul(rest, &rest, 10);
        watch->ordinal = (uint32_t)strtoul(rest + (*rest != '\0'), &rest, 10);
        rest += *rest != '\0';
    }
    return watch_count > 0;
}

void history_watch_if_wanted(struct object *object)
{
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->object || shim.phase != PHASE_RUNNING || watch->class != object_class(object) ||
            watch->ordinal != object->record->object.ordinal)
            continue;
        watch->object = object;
        watch->descriptor = !shim.under_valgrind && traps_subscribe(TRAP_WATCHPOINTS, on_write)
                                ? watchpoint_open(layout_count_address(object_address(object)))
                                : -1;
        if (watch->descriptor < 0)
            ledger.header->flags |= LEDGER_NO_WATCHPOINTS;
        record_change(watch, object->record->stack, 0);
    }
}

void history_stop_watching(const struct object *object)
{
    history_sample();
    for (struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->object != object)
            continue;
        if (watch->descriptor >= 0)
            close(watch->descriptor);
        *watch = (struct watch){.class = CLASS_NONE};
    }
}

bool history_is_watching(const struct object *object)
{
    for (const struct watch *watch = watches; watch < watches + watch_count; watch++) {
        if (watch->object == object)
            return true;
    }
    return false;
}
