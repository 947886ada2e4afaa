#include "preload/checks/pointer_search.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "preload/stacks/modules.h"

enum {
    BUDGET_BYTES = 256 << 20,
    LARGEST_BLOCK = 4 << 20, /* a larger one is a buffer, and has no pointers */
    BLOCK_ALIGNMENT = 16,
    ADDRESS_BITS = 48,
};

struct visited_block {
    const void *address;
    UT_hash_handle hh;
};

struct waiting_range {
    const char *start;
    size_t size;
    unsigned plain_blocks;
    struct waiting_range *next;
};

static size_t peek(const struct pointer_search *search, const void *address, void *copy,
                   size_t size)
{
    ssize_t got = pread(search->memory, copy, size, (off_t)(uintptr_t)address);

    return got > 0 ? (size_t)got : 0;
}

const char *pointer_search_read(const struct pointer_search *search, const void *address)
{
    const char *word = NULL;

    peek(search, address, &word, sizeof word);
    return word;
}

/* Returns 0 if no block begins there. glibc keeps a block's size in the word before it, and marks
 * in the next block's word that it is in use. The sizes of other allocators' blocks are noted. */
static size_t block_size(const struct pointer_search *search, const char *address)
{
    enum {
        PREVIOUS_IS_IN_USE = 1,
        IS_MAPPED = 2,
        FLAGS = 7
    };
    size_t own = 0;
    size_t following = 0;

    /* Memcheck's allocator has a zone that must not be touched on either side of a block instead.
     */
    if (shim.under_valgrind && VALGRIND_CHECK_MEM_IS_ADDRESSABLE(address - 1, 1)) {
        uintptr_t end = VALGRIND_CHECK_MEM_IS_ADDRESSABLE(address, LARGEST_BLOCK);
        return end ? end - (uintptr_t)address : 0;
    }
    if (shim.notes_block_sizes)
        return block_noted_size(address) <= LARGEST_BLOCK ? block_noted_size(address) : 0;
    peek(search, address - sizeof own, &own, sizeof own);
    size_t size = own & ~(size_t)FLAGS;
    if (size == 0 || size % BLOCK_ALIGNMENT != 0 || size > LARGEST_BLOCK)
        return 0;
    if (own & IS_MAPPED)
        return ((uintptr_t)address + size) % (size_t)getpagesize() == 2 * sizeof own
                   ? size - 2 * sizeof own
                   : 0;
    peek(search, address + size - sizeof own, &following, sizeof following);
    return following & PREVIOUS_IS_IN_USE ? size - sizeof own : 0;
}

static void add_range(struct pointer_search *search, const void *start, size_t size,
                      unsigned plain_blocks)
{
    struct waiting_range *range = arena_alloc(sizeof *range);

    *range = (struct waiting_range){start, size, plain_blocks, search->waiting};
    search->waiting = range;
}

static bool is_first_visit(struct pointer_search *search, const void *address)
{
    struct visited_block *block;

    HASH_FIND_PTR(search->visited, &address, block);
    if (block)
        return false;
    block = arena_alloc(sizeof *block);
    block->address = address;
    HASH_ADD_PTR(search->visited, address, block);
    return true;
}

static void follow(struct pointer_search *search, const char *word, unsigned plain_blocks)
{
    uintptr_t bits = (uintptr_t)word;
    /* Other allocators align their smallest blocks only as a pointer. */
    bool may_be_block =
        bits % BLOCK_ALIGNMENT == 0 || (bits % sizeof word == 0 && block_noted_size(word));

    if (bits < (uintptr_t)getpagesize() || bits >> ADDRESS_BITS || !may_be_block)
        return;
    if (search->see && !search->see(search, word))
        return;
    struct heap_object *object = heap_objects_find(word);
    if (object && !object->is_request) {
        if (search->reach(object, search->context))
            add_range(search, word, object->size, 0);
        return;
    }
    /* What a communicator or its like holds is not part of whatever points at that. And one that is
     * dead holds nothing, although the quarantine has kept its memory. */
    const struct object *known = object_find(CLASS_NONE, word);
    bool is_boundary =
        known && (search->most_plain_blocks < UINT_MAX || object_has(known, FLAG_DEAD));
    if (plain_blocks < search->most_plain_blocks && !is_boundary && is_first_visit(search, word) &&
        !module_at(word))
        add_range(search, word, block_size(search, word), plain_blocks + 1);
}

static void read_range(struct pointer_search *search, const struct waiting_range *range)
{
    static const char *words[512];

    for (size_t at = 0; at < range->size && search->bytes_left > 0; at += sizeof words) {
        size_t got = peek(search, range->start + at, words, MIN(range->size - at, sizeof words));
        search->bytes_left -= MIN(got, search->bytes_left);
        for (size_t index = 0; index < got / sizeof *words; index++)
            follow(search, words[index], range->plain_blocks);
    }
}

bool pointer_search_begin(struct pointer_search *search)
{
    search->memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    search->bytes_left = BUDGET_BYTES;
    if (search->memory < 0)
        ledger.header->flags |= LEDGER_SEARCH_CUT_SHORT;
    return search->memory >= 0;
}

void pointer_search_from(struct pointer_search *search, const void *start, size_t size)
{
    add_range(search, start, size, 0);
    while (search->waiting) {
        struct waiting_range *range = search->waiting;
        search->waiting = range->next;
        read_range(search, range);
        arena_free(range, sizeof *range);
    }
}

bool pointer_search_end(struct pointer_search *search)
{
    struct visited_block *block;
    struct visited_block *following;

    HASH_ITER (hh, search->visited, block, following) {
        HASH_DELETE(hh, search->visited, block);
        arena_free(block, sizeof *block);
    }
    close(search->memory);
    if (search->bytes_left == 0)
        ledger.header->flags |= LEDGER_SEARCH_CUT_SHORT;
    return search->bytes_left > 0;
}
