/* Every wrapped call looks objects up, so this hash table is specialised instead of using uthash:
 * a key is one word, and there are at least as many buckets as objects. */
#include "preload/model/objects.h"

#include "preload/ompi/layout.h"

enum {
    CLASS_BITS = 6,
    FIRST_BUCKET_BITS = 11
};

static struct object *first_buckets[1 << FIRST_BUCKET_BITS];
static struct object **buckets = first_buckets;
static unsigned bucket_bits = FIRST_BUCKET_BITS;
static size_t listed_count;
static uint32_t first_to_check; /* a slot */

struct object_table object_table;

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
    struct object **chunk = &object_table.chunks[slot / LEDGER_CHUNK_SLOTS];

    if (!*chunk)
        *chunk = arena_alloc(LEDGER_CHUNK_SLOTS * sizeof **chunk);
    struct object *object = object_at(slot);
    memset(object, 0, offsetof(struct object, next_in_bucket));
    object->slot = slot;
    object->record = ledger_event(slot);
    object->record->kind = (uint8_t) class;
    return object;
}

static struct object **bucket_of(uintptr_t key)
{
    return &buckets[key * GOLDEN_MULTIPLIER >> (64 - bucket_bits)];
}

static void add_to_bucket(struct object *object)
{
    struct object **bucket = bucket_of(object->key);

    object->next_in_bucket = *bucket;
    *bucket = object;
}

__attribute__((cold)) static void double_buckets(void)
{
    if (buckets != first_buckets)
        arena_free(buckets, sizeof(void *) << bucket_bits);
    buckets = arena_alloc(sizeof(void *) << ++bucket_bits);
    EACH_OBJECT (object)
        add_to_bucket(object);
}

struct object *object_find(enum object_class class, const void *address)
{
    uintptr_t key = key_of(class, address);
    struct object *object = *bucket_of(key);

    while (object && object->key != key)
        object = object->next_in_bucket;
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
    add_to_bucket(object);
    DL_APPEND(object_table.first, object);
    if (++listed_count >> bucket_bits)
        double_buckets();
}

struct object *object_find_unlisted(enum object_class class, const void *address)
{
    for (uint32_t slot = LEDGER_FIRST_SLOT; slot < ledger.header->slots; slot++) {
        if (ledger_record(slot)->type == RECORD_OBJECT &&
            object_table.chunks[slot / LEDGER_CHUNK_SLOTS] && ledger_event(slot)->kind == class &&
            object_at(slot)->key == key_of(class, address))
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
    struct object **link = bucket_of(object->key);
    while (*link != object)
        link = &(*link)->next_in_bucket;
    *link = object->next_in_bucket;
    DL_DELETE(object_table.first, object);
    listed_count--;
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

size_t objects_listed(void)
{
    return listed_count;
}

void object_add_to_check_list(struct object *object)
{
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
