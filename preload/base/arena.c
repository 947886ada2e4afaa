#include "preload/base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "preload/base/warn.h"

enum {
    UNIT = 16,
    MOST_UNITS = 256,
    SLAB_SIZE = 1 << 18,
};

static void *free_lists[MOST_UNITS + 1];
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

void *arena_alloc(size_t size)
{
    size_t units = howmany(MAX(size, 1), UNIT);
    size_t rounded = units * UNIT;

    if (units > MOST_UNITS)
        return pages_map(size);
    void **block = free_lists[units];
    if (block) {
        free_lists[units] = *block;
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
    size_t units = howmany(MAX(size, 1), UNIT);

    if (units > MOST_UNITS) {
        munmap(block, size);
        return;
    }
    *(void **)block = free_lists[units];
    free_lists[units] = block;
}
