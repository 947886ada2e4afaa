#include "preload/base/address_marks.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "preload/base/arena.h"

/* Above its state, a mark has a size in small or in large units. */
enum {
    HAS_LARGE_UNITS = 4,
    UNITS_SHIFT = 3,
    MOST_UNITS = UINT16_MAX >> UNITS_SHIFT,
    SMALL_UNIT = 8,
    LARGE_UNIT = 1024,
};

void *address_marks_root[1 << MARK_ROOT_BITS];

/* Of several threads that find the place empty, the first one's table is kept. */
static void *table_at(void **place, size_t size)
{
    void *table = __atomic_load_n(place, __ATOMIC_ACQUIRE);

    if (table)
        return table;
    void *fresh = pages_map(size);
    if (__atomic_compare_exchange_n(place, &table, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    munmap(fresh, size);
    return table;
}

__attribute__((cold, noinline)) uint16_t *address_mark_make_place(const void *address)
{
    uintptr_t leaf_number = (uintptr_t)address >> (MARK_WORD_BITS + MARK_LEAF_BITS);
    void **branch =
        table_at(&address_marks_root[(leaf_number >> MARK_BRANCH_BITS) % (1 << MARK_ROOT_BITS)],
                 sizeof(void *) << MARK_BRANCH_BITS);

    table_at(&branch[leaf_number % (1 << MARK_BRANCH_BITS)], sizeof(uint16_t) << MARK_LEAF_BITS);
    return address_mark_place(address);
}

static void set_mark(const void *address, size_t mark)
{
    uint16_t *place = address_mark_place(address);

    if (place || mark)
        __atomic_store_n(place ? place : address_mark_make_place(address), (uint16_t)mark,
                         __ATOMIC_RELAXED);
}

void block_set_state(const void *address, enum block_state state)
{
    set_mark(address, state);
}

void block_set_size(const void *address, size_t size)
{
    if (size <= (size_t)MOST_UNITS * SMALL_UNIT)
        set_mark(address, howmany(size, SMALL_UNIT) << UNITS_SHIFT);
    else if (size <= (size_t)MOST_UNITS * LARGE_UNIT)
        set_mark(address, howmany(size, LARGE_UNIT) << UNITS_SHIFT | HAS_LARGE_UNITS);
}

size_t block_noted_size(const void *address)
{
    size_t mark = block_state(address) == BLOCK_PLAIN ? address_mark(address) : 0;

    return (mark >> UNITS_SHIFT) * (mark & HAS_LARGE_UNITS ? LARGE_UNIT : SMALL_UNIT);
}
