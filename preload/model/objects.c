#include "preload/model/objects.h"

#include "preload/ompi/layout.h"

static uint32_t first_to_check; /* a slot */

struct store store;
struct object_table object_table;

static unsigned space_of(enum object_class class)
{
    return class_is_handle_only(class) ? class : SPACE_OBJECTS;
}

static struct entry_list *list_of(const struct object *object)
{
    return object_class(object) == CLASS_REQUEST ? &store.requests : &store.objects;
}

struct object *object_reserve(enum object_class class)
{
    uint32_t slot = ledger_reserve();
    struct object **chunk = &object_table.chunks[slot / LEDGER_CHUNK_SLOTS];

    if (!*chunk)
        *chunk = arena_alloc(LEDGER_CHUNK_SLOTS * sizeof **chunk);
    struct object *object = object_at(slot);
    *object = (struct object){.record = ledger_event(slot), .slot = slot};
    object->record->kind = (uint8_t) class;
    return object;
}

struct object *object_find(enum object_class class, const void *address)
{
    return store_find(space_of(class), address);
}

struct object *object_find_exact(enum object_class class, const void *address)
{
    struct object *object = object_find(class, address);

    return object && object_class(object) == class ? object : NULL;
}

void object_list(struct object *object, const void *address)
{
    struct object *previous = object_find(object_class(object), address);

    if (previous)
        object_unlist(previous);
    object->is_listed = true;
    store_add(list_of(object), &object->entry, store_key(space_of(object_class(object)), address));
}

struct object *object_find_unlisted(enum object_class class, const void *address)
{
    for (uint32_t slot = LEDGER_FIRST_SLOT; slot < ledger.header->slots; slot++) {
        if (ledger_record(slot)->type == RECORD_OBJECT &&
            object_table.chunks[slot / LEDGER_CHUNK_SLOTS] && ledger_event(slot)->kind == class &&
            object_address(object_at(slot)) == address)
            return object_at(slot);
    }
    return NULL;
}

void object_set_dead_handle(struct object *object, bool is_dead)
{
    if (!object->is_listed || object->is_dead_handle == is_dead)
        return;
    uint8_t *counter = dead_handle_counter(object_address(object));
    object->is_dead_handle = is_dead;
    /* A counter that has overflowed stays at its maximum. */
    if (*counter < UINT8_MAX)
        __atomic_store_n(counter, *counter + (is_dead ? 1 : -1), __ATOMIC_RELAXED);
}

void object_unlist(struct object *object)
{
    if (!object->is_listed)
        return;
    object_set_dead_handle(object, false);
    store_remove(list_of(object), &object->entry);
    object->is_listed = false;
}

void object_unpin(struct object *object)
{
    if (!object || --object->pins > 0 || !object_has(object, FLAG_DEAD))
        return;
    object_unlist(object);
    ledger_release_chain(object->record->object.name);
    ledger_release(object->slot);
}

int live_group_size(const void *address)
{
    const struct object *object = object_find_exact(CLASS_GROUP, address);

    return object && object_is_readable(object) ? layout_group(address).size : 0;
}

void object_mark_for_check(struct object *object)
{
    if (object->needs_check)
        return;
    object->needs_check = true;
    object_pin(object)->next_to_check = first_to_check;
    first_to_check = object->slot;
}

struct object *object_take_next_to_check(void)
{
    if (!first_to_check)
        return NULL;
    struct object *object = object_at(first_to_check);
    first_to_check = object->next_to_check;
    object->needs_check = false;
    return object;
}
