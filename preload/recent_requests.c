#include "preload/recent_requests.h"

enum {
    PLACE_BITS = 8
};

static struct place {
    uintptr_t disguised_request; /* see struct object; 0 while the place is free */
    struct ledger_event *record;
    uint32_t variable;
    bool has_overflowed; /* until then, none of its requests can be in the table */
} places[1 << PLACE_BITS];

static struct place *place_of(const void *request)
{
    return &places[(uintptr_t)request * GOLDEN_MULTIPLIER >> (64 - PLACE_BITS)];
}

__attribute__((cold, noinline)) static struct ledger_event *reserve_record(void)
{
    struct ledger_event *record = ledger_event(ledger_reserve());

    record->kind = CLASS_REQUEST;
    record->flags = FLAG_GIVEN;
    return record;
}

/* Sends that end at once all get the same request. The table knows which handle came first. */
static void move_to_table(const struct place *place, const void *request)
{
    struct object *object = object_reserve(CLASS_REQUEST);

    recent_request_take_back(request);
    *object->record = *place->record;
    object->variable = place->variable;
    object->held[HOLDER_HANDLES] = 1;
    object_list(object, request);
    ledger_publish(object->slot, RECORD_OBJECT);
}

__attribute__((noinline)) static bool overflows(struct place *place, const void *request)
{
    place->has_overflowed = true;
    if (place->disguised_request == ~(uintptr_t)request)
        move_to_table(place, request);
    return place->disguised_request || object_find(CLASS_REQUEST, request);
}

bool recent_request_give(const struct call_spec *spec, void *const *variable, const void *caller)
{
    struct place *place = place_of(*variable);

    if ((place->disguised_request || place->has_overflowed) && overflows(place, *variable))
        return false;
    const struct stack *stack = stack_capture(caller);
    if (stack->called_by_mpi)
        return true;
    if (!place->record)
        place->record = reserve_record();
    place->disguised_request = ~(uintptr_t)*variable;
    place->variable = variable_hash(variable);
    place->record->call = ledger_call_name(spec);
    place->record->stack = stack->slot;
    place->record->serial = ledger->last_given_serial = ledger->serial;
    __atomic_store_n(&place->record->type, RECORD_OBJECT, __ATOMIC_RELEASE);
    return true;
}

bool recent_request_take_back(const void *request)
{
    struct place *place = place_of(request);

    if (place->disguised_request != ~(uintptr_t)request)
        return false;
    place->disguised_request = 0;
    __atomic_store_n(&place->record->type, RECORD_FREE, __ATOMIC_RELEASE);
    return true;
}
