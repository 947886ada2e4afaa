/* The objects that Open MPI has allocated since its start, of every class whose holders are not
 * known. There are dozens in each call, and nearly all die soon, so they have no ledger record. */
#pragma once

#include "preload/base/address_marks.h"
#include "preload/model/active_calls.h"

struct heap_object {
    uintptr_t disguised_address;  /* inverted, to hide it from Memcheck */
    uint32_t class_name;          /* text */
    uint32_t size;                /* 0 for a request */
    const struct call_spec *call; /* NULL outside the calls that are followed */
    uint64_t serial;
    uint32_t call_number;
    uint32_t stack;
    bool is_request; /* it belongs to a free list, and is in the table only while in use */
    /* These are for checks/lost_objects.c. */
    bool is_part;
    uint8_t caching;
    int32_t last_count;
    uint32_t last_look;
    uint32_t record;
    const struct call_spec *retaining_call;
    uint64_t retaining_serial;

    struct heap_object *next_in_bucket;
    struct heap_object *prev;
    struct heap_object *next;
};

enum {
    HEAP_BUCKET_BITS = 20 /* a communicator has dozens of objects; unused pages cost nothing */
};

extern struct heap_table {
    struct heap_object *oldest;
    size_t count;
    struct heap_object *buckets[1 << HEAP_BUCKET_BITS];
} heap_table;

#define EACH_HEAP_OBJECT(object)                                                                   \
    for (struct heap_object *object = heap_table.oldest; object; object = object->next)            \
        if (!heap_object_is_freed(object))

static inline void *heap_object_address(const struct heap_object *object)
{
    return (void *)~object->disguised_address;
}

/* Needs no lock. */
static inline bool heap_objects_have(const void *address)
{
    return block_state(address) == BLOCK_OBJECT;
}

/* Open MPI frees a few objects without destroying them. The shim's free cannot wait for the lock,
 * so it only clears the block's mark, and the object stays in the table. */
static inline bool heap_object_is_freed(const struct heap_object *object)
{
    return !heap_objects_have(heap_object_address(object));
}

struct heap_object *heap_objects_add(const void *address, uint32_t class_name, uint32_t size);

/* Adds a request that Open MPI has taken from a free list for this call's own use. */
void heap_objects_add_request(const void *address, const struct call_spec *call, uint64_t serial);

/* These accept any address. */
void heap_objects_remove(const void *address);
struct heap_object *heap_objects_find(const void *address);
