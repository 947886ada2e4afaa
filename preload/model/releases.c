#include "preload/model/releases.h"

#include "preload/base/state.h"
#include "preload/model/active_calls.h"

struct birth_stack {
    struct word_entry key;
    bool is_recorded;
};

static struct word_table birth_stacks;

void releases_note(const struct object *object, uint32_t death_stack)
{
    const struct ledger_event *birth = object->record;
    const struct active_call *call = innermost_call();

    if (!shim.sites_are_on || ledger.header->last_fault || !call ||
        object_has(object, FLAG_INITIAL))
        return;
    struct birth_stack *known =
        word_table_get(&birth_stacks, (uint64_t)birth->stack << 1 | !death_stack, sizeof *known);
    if (!known->is_recorded)
        ledger_add_event(RECORD_RELEASE,
                         &(struct ledger_event){.kind = birth->kind,
                                                .call = ledger_call_name(call->spec),
                                                .stack = birth->stack,
                                                .release.stack = death_stack});
    known->is_recorded = true;
}
