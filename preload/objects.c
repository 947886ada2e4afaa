/* Addresses differ in their middle bits, which one multiplication spreads well enough. */
#define HASH_FUNCTION(key, size, hash)                                                             \
    ((hash) = (unsigned)((*(const uintptr_t *)(key)*0x9e3779b97f4a7c15U) >> 32))

#include "preload/objects.h"

enum {
    CLASS_BITS = 4
};

struct object *object_chunks[LEDGER_MAX_CHUNKS];
struct object *listed_objects;

static uintptr_t key_of(enum object_class class, const void *address)
{
    return ~((uintptr_t)address << CLASS_BITS | (class_is_handle_only(class) ? class : 0));
}

void *object_address(const struct object *object)
{
    return (void *)(~object->key >> CLASS_BITS);
}

struct object *object_reserve(enum object_class class)
{
    uint32_t slot = ledger_reserve();
    struct object **chunk = &object_chunks[slot / LEDGER_CHUNK_SLOTS];

    if (!*chunk)
        *chunk = arena_alloc(LEDGER_CHUNK_SLOTS * sizeof **chunk);
    struct object *object = object_at(slot);
    memset(object, 0, offsetof(struct object, hh));
    object->slot = slot;
    object->record = ledger_event(slot);
    object->record->kind = (uint8_t) class;
    return object;
}

struct object *object_find(enum object_class class, const void *address)
{
    uintptr_t key = key_of(class, address);
    struct object *object;

    HASH_FIND(hh, listed_objects, &key, sizeof key, object);
    return object;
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
    object->key = key_of(object_class(object), address);
    object->is_listed = true;
    HASH_ADD(hh, listed_objects, key, sizeof object->key, object);
}

void object_unlist(struct object *object)
{
    if (object->is_listed)
        HASH_DELETE(hh, listed_objects, object);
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

size_t objects_listed(void)
{
    return HASH_COUNT(listed_objects);
}
