#include "preload/base/arena.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/base/warn.h"

enum {
    SMALLEST_ORDER = 5,
    LARGEST_ORDER = 12,
    SLAB_SIZE = 1 << 18,
};

static void *free_lists[LARGEST_ORDER + 1];
static char *slab;
static size_t slab_left;

void *pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED) {
        shim_warn("the process is out of address space");
        abort();
    }
    return pages;
}

static unsigned order_of(size_t size)
{
    unsigned order = SMALLEST_ORDER;

    while ((size_t)1 << order < size)
        order++;
    return order;
}

void *arena_alloc(size_t size)
{
    unsigned order = order_of(size);
    size_t rounded = (size_t)1 << order;

    if (order > LARGEST_ORDER)
        return pages_map(size);
    void **block = free_lists[order];
    if (block) {
        free_lists[order] = *block;
        return memset(block, 0, rounded);
    }
    if (slab_left < rounded) {
        slab = pages_map(SLAB_SIZE);
        slab_left = SLAB_SIZE;
    }
    slab_left -= rounded;
    return slab + slab_left;
}

void arena_free(void *block, size_t size)
{
    unsigned order = order_of(size);

    if (order > LARGEST_ORDER) {
        munmap(block, size);
        return;
    }
    *(void **)block = free_lists[order];
    free_lists[order] = block;
}
