#include "preload/model/birth_numbers.h"

#include "inject/variables.h"
#include "preload/base/debugger.h"

static struct {
    int32_t rank;
    uint32_t site;
    uint32_t number; /* 0: none is wanted */
} wanted_birth;

void birth_numbers_start(void)
{
    const char *text = variable_value(VARIABLE_BREAK);
    char *rest;

    if (!text)
        return;
    wanted_birth.rank = (int32_t)strtol(text, &rest, 10);
    wanted_birth.site = *rest ? (uint32_t)strtoul(rest + 1, &rest, 10) : 0;
    wanted_birth.number = *rest ? (uint32_t)strtoul(rest + 1, &rest, 10) : 0;
}

void birth_number_assign(struct object *object, const struct stack *stack)
{
    object->birth_site = (uint32_t)stack->site->hash.key;
    object->birth_number = ++stack->site->births;
    if (object->birth_number == wanted_birth.number && object->birth_site == wanted_birth.site &&
        ledger.header->rank == wanted_birth.rank)
        debugger_stop(wanted_birth.rank);
}

void birth_numbers_record(void)
{
    for (uint32_t slot = LEDGER_FIRST_SLOT, end = ledger.header->slots; slot < end; slot++) {
        const struct ledger_event *record = ledger_event(slot);
        if ((record->type != RECORD_OBJECT && record->type != RECORD_HANDLE) ||
            record->flags & (FLAG_INITIAL | FLAG_DEAD))
            continue;
        struct object *object = object_at(slot);
        if (object->birth_number)
            ledger_add_event(
                RECORD_BIRTH_NUMBER,
                &(struct ledger_event){.target = slot,
                                       .serial = record->serial,
                                       .birth = {object->birth_number, object->birth_site}});
        object->birth_number = 0; /* a later session may end MPI again */
    }
}
