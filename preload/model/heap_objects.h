/* The objects that Open MPI has allocated since its start, of every class whose holders are not
 * known. There are dozens in each call, and nearly all die soon. So they have no ledger record, and
 * a young one is not in the store either: it is in a short array, and its death only clears the
 * mark of its block. Those that pile up there move to the store.
 *
 * In an audit and under rules, Open MPI's plain blocks are here too, as objects without a class. */
#pragma once

#include "preload/base/address_marks.h"
#include "preload/model/active_calls.h"

struct heap_object {
    struct entry entry;
    /* The object lives while its block has this mark. Open MPI frees a few objects without
     * destroying them, and `free`, which cannot wait for the lock, then clears the mark. */
    uint16_t *mark_place;
    uint16_t mark;
    bool is_request : 1;   /* it belongs to a free list, and is here only while in use */
    bool is_from_pmix : 1; /* a block that PMIx has made for Open MPI */
    uint8_t reached_from;  /* for checks/lost_objects.c, as are the members from `last_count` on */
    uint32_t class_name;   /* text; 0 for a plain block */
    uint32_t size;         /* 0 for a request */
    uint32_t call_number;
    const struct call_spec *call; /* NULL outside the calls that are followed */
    uint64_t serial;
    struct split_stack stack;
    int32_t last_count;
    uint32_t last_look;
    const struct call_spec *retaining_call;
    uint64_t retaining_serial;
    uint32_t record;
};

/* This moves the young objects to the store. */
#define EACH_HEAP_OBJECT(object)                                                                   \
    for (struct heap_object *object = heap_objects_oldest(); object;                               \
         object = (void *)object->entry.next)                                                      \
        if (heap_object_lives(object))

static inline void *heap_object_address(const struct heap_object *object)
{
    return entry_address(&object->entry);
}

static inline bool heap_object_lives(const struct heap_object *object)
{
    return __atomic_load_n(object->mark_place, __ATOMIC_RELAXED) == object->mark;
}

static inline bool heap_object_is_block(const struct heap_object *object)
{
    return !object->class_name;
}

/* Lets two records be matched without the address itself, which would hide a leak from Memcheck. */
static inline uint32_t address_hash(const void *address)
{
    return (uint32_t)((uintptr_t)address * GOLDEN_MULTIPLIER >> 32);
}

/* Needs no lock. */
static inline bool heap_objects_have(const void *address)
{
    return block_state(address) == BLOCK_OBJECT;
}

/* The result is valid until the next call of any function here. */
struct heap_object *heap_objects_add(const void *address, uint32_t class_name, uint32_t size);

/* Adds a request that Open MPI has taken from a free list for this call's own use. */
void heap_objects_add_request(const void *address, const struct call_spec *call, uint64_t serial);

/* These accept any address. */
void heap_objects_remove(const void *address);
struct heap_object *heap_objects_find(const void *address);

/* Stops following the plain blocks of the call that is ending. */
void heap_objects_forget_blocks(uint64_t serial);

struct heap_object *heap_objects_oldest(void);

/* Steps from the newest object to the oldest, and leaves the young ones where they are. It starts
 * and ends with NULL. */
struct heap_object *heap_objects_before(const struct heap_object *newer);

void heap_objects_clear(void);
