#include "preload/model/request_cache.h"

#include "preload/model/birth_numbers.h"

enum {
    ENTRY_BITS = 8
};

static struct entry {
    uintptr_t disguised_request; /* inverted, to hide it from Memcheck; 0 while unused */
    struct ledger_event *record;
    struct object *object; /* of that record; it is never listed */
    uint32_t variable;
    /* While this is false, no request that maps to this entry can be in the table of objects. */
    bool has_overflowed;
} entries[1 << ENTRY_BITS];

static struct entry *entry_for(const void *request)
{
    return &entries[(uintptr_t)request * GOLDEN_MULTIPLIER >> (64 - ENTRY_BITS)];
}

__attribute__((cold, noinline)) static void reserve_record(struct entry *entry)
{
    entry->object = object_reserve(CLASS_REQUEST);
    entry->record = entry->object->record;
}

/* Open MPI returns one shared request for all sends that complete at once. An entry has room for
 * one handle only, so the request moves to the table of objects, which keeps several in order. */
static void move_to_table(const struct entry *entry, const void *request)
{
    struct object *object = object_reserve(CLASS_REQUEST);

    request_cache_release(request);
    *object->record = *entry->record;
    object->variable = entry->variable;
    object->birth_number = entry->object->birth_number;
    object->birth_site = entry->object->birth_site;
    object->holder_counts[HOLDER_HANDLES] = 1;
    object_list(object, request);
    ledger_publish(object->slot, RECORD_OBJECT);
}

__attribute__((noinline)) static bool overflows(struct entry *entry, const void *request)
{
    entry->has_overflowed = true;
    if (entry->disguised_request == ~(uintptr_t)request)
        move_to_table(entry, request);
    return entry->disguised_request || object_find(CLASS_REQUEST, request);
}

bool request_cache_acquire(const struct call_spec *spec, void *const *variable, const void *caller)
{
    struct entry *entry = entry_for(*variable);

    if ((entry->disguised_request || entry->has_overflowed) && overflows(entry, *variable))
        return false;
    const struct stack *stack = stack_capture(caller);
    if (stack->serves_mpi)
        return true;
    if (!entry->record)
        reserve_record(entry);
    entry->disguised_request = ~(uintptr_t)*variable;
    entry->variable = variable_hash(variable);
    entry->record->flags = FLAG_HAS_HANDLE;
    entry->record->call = ledger_call_name(spec);
    entry->record->stack = stack->slot;
    entry->record->serial = ledger.header->last_handle_serial = ledger.header->serial;
    __atomic_store_n(&entry->record->type, RECORD_OBJECT, __ATOMIC_RELEASE);
    birth_number_assign(entry->object, stack);
    return true;
}

bool request_cache_release(const void *request)
{
    struct entry *entry = entry_for(request);

    if (entry->disguised_request != ~(uintptr_t)request)
        return false;
    entry->disguised_request = 0;
    __atomic_store_n(&entry->record->type, RECORD_FREE, __ATOMIC_RELEASE);
    return true;
}

const struct object *request_object(const void *request)
{
    const struct entry *entry = entry_for(request);

    return entry->disguised_request == ~(uintptr_t)request ? entry->object
                                                           : object_find(CLASS_REQUEST, request);
}

struct ledger_event *request_record(const void *request)
{
    const struct object *object = request_object(request);

    return object ? object->record : NULL;
}

void request_cache_visit(void (*visit)(const void *request, void *context), void *context)
{
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (entry->disguised_request)
            visit((const void *)~entry->disguised_request, context);
    }
}
