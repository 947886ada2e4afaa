/* What the shim knows about a heap block, looked up by the block's address. Any thread may ask
 * without the lock, and the block itself is never read, so `free` can ask about every block.
 *
 * Only the owner of a block changes its mark: the thread that allocates, destroys or frees it, or
 * the quarantine. The table's pages are never given back, so a lookup cannot meet reused memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum block_state {
    BLOCK_PLAIN,       /* or not a block at all */
    BLOCK_OBJECT,      /* it is in model/heap_objects.h */
    BLOCK_DEAD_OBJECT, /* these two have been freed, and checks/quarantine.h holds them back */
    BLOCK_FREED,
};

enum {
    MARK_STATE_BITS = 2, /* the rest is a plain block's size, or a young object's tag */
    MARK_STATE_MASK = (1 << MARK_STATE_BITS) - 1,
    MARK_WORD_BITS = 3, /* one mark for every 8 bytes */
    MARK_LEAF_BITS = 19,
    MARK_BRANCH_BITS = 10,
    MARK_ROOT_BITS = 16,
};

/* Each entry is NULL or a branch, whose entries are NULL or a leaf of marks. */
extern void *address_marks_root[1 << MARK_ROOT_BITS];

/* Returns NULL where no address nearby has ever had a mark. */
static inline uint16_t *address_mark_place(const void *address)
{
    uintptr_t word = (uintptr_t)address >> MARK_WORD_BITS;
    uintptr_t leaf_number = word >> MARK_LEAF_BITS;
    void **branch = __atomic_load_n(
        &address_marks_root[(leaf_number >> MARK_BRANCH_BITS) % (1 << MARK_ROOT_BITS)],
        __ATOMIC_ACQUIRE);
    uint16_t *leaf =
        branch ? __atomic_load_n(&branch[leaf_number % (1 << MARK_BRANCH_BITS)], __ATOMIC_ACQUIRE)
               : NULL;

    return leaf ? &leaf[word % (1 << MARK_LEAF_BITS)] : NULL;
}

/* Like address_mark_place, but never NULL. */
uint16_t *address_mark_make_place(const void *address);

/* It is 0 for a plain block of unknown size. */
static inline unsigned address_mark(const void *address)
{
    const uint16_t *place = address_mark_place(address);

    return place ? __atomic_load_n(place, __ATOMIC_RELAXED) : 0;
}

static inline enum block_state block_state(const void *address)
{
    return address_mark(address) & MARK_STATE_MASK;
}

/* Forgets the block's size too. */
void block_set_state(const void *address, enum block_state state);

/* Notes a plain block's size, rounded up. Sizes over 8 MiB are not kept. */
void block_set_size(const void *address, size_t size);

/* Returns 0 if no size was noted. */
size_t block_noted_size(const void *address);
