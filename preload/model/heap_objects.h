/* The objects that Open MPI has allocated since its start, of every class whose holders are not
 * known. There are dozens in each call, and nearly all die soon, so they have no ledger record. */
#pragma once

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
    bool is_freed;   /* without having been destroyed; see heap_objects_note_free */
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
    /* The buckets never move, so that they can be read without the lock. */
    struct heap_object *buckets[1 << HEAP_BUCKET_BITS];
} heap_table;

#define EACH_HEAP_OBJECT(object)                                                                   \
    for (struct heap_object *object = heap_table.oldest; object; object = object->next)            \
        if (!object->is_freed)

/* Neighbours in the heap are neighbours here, so that few pages are touched. */
static inline struct heap_object **heap_bucket_of(const void *address)
{
    return &heap_table.buckets[((uintptr_t)address >> 5) % COUNT_OF(heap_table.buckets)];
}

static inline void *heap_object_address(const struct heap_object *object)
{
    return (void *)~object->disguised_address;
}

/* Needs no lock. It is true for every object in the table, and for a few other addresses. */
static inline bool heap_objects_may_have(const void *address)
{
    const struct heap_object *first = __atomic_load_n(heap_bucket_of(address), __ATOMIC_RELAXED);

    return first && (heap_object_address(first) == address || first->next_in_bucket);
}

/* Open MPI frees a few objects without destroying them. This takes no lock, because the loader
 * calls free under a lock that the holder of ours may be waiting for. So it only marks the object.
 */
void heap_objects_note_free(const void *address);

struct heap_object *heap_objects_add(const void *address, uint32_t class_name, uint32_t size);

/* Adds a request that Open MPI has taken from a free list for this call's own use. */
void heap_objects_add_request(const void *address, const struct call_spec *call, uint64_t serial);

/* These accept any address. */
void heap_objects_remove(const void *address);
struct heap_object *heap_objects_find(const void *address);
