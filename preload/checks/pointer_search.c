#include "preload/checks/pointer_search.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include "common/ompi_facts.h"
#include "preload/loader/symbols.h"
#include "preload/ompi/layout.h"
#include "preload/ompi/symbol_names.h"

enum {
    BUDGET_BYTES = 256 << 20,
    LARGEST_BLOCK = 4 << 20, /* a larger one is a buffer, and has no pointers */
    BLOCK_ALIGNMENT = 16,
    ADDRESS_BITS = 48,
    PAGE_BYTES = 4096, /* the smallest of any system */
    COPIED_PAGES = 256,
};

struct page_copies {
    char bytes[COPIED_PAGES][PAGE_BYTES];
    uintptr_t numbers[COPIED_PAGES]; /* plus one */
    bool is_readable[COPIED_PAGES];
};

struct visited_block {
    struct word_entry address;
    unsigned most_left; /* how many plain blocks it could still pass, at the best visit */
};

struct waiting_range {
    const char *start;
    size_t size;
    unsigned plain_blocks;
    struct waiting_range *next;
};

static const char *fortran_tables[COUNT_OF(fortran_table_symbols)];
static size_t fortran_table_size;

void pointer_search_start(void)
{
    const struct opal_class *class = symbol_variable(FORTRAN_TABLE_CLASS_SYMBOL);

    fortran_table_size = class ? class->size : 0;
    for (size_t index = 0; fortran_table_symbols[index]; index++)
        fortran_tables[index] = symbol_variable(fortran_table_symbols[index]);
}

/* A system call for each word would take most of the search's time. */
static const char *copy_of_page(const struct pointer_search *search, uintptr_t number)
{
    struct page_copies *copies = search->copies;
    size_t place = number % COPIED_PAGES;

    if (copies->numbers[place] != number + 1) {
        copies->numbers[place] = number + 1;
        copies->is_readable[place] = pread(search->memory, copies->bytes[place], PAGE_BYTES,
                                           (off_t)(number * PAGE_BYTES)) == PAGE_BYTES;
    }
    return copies->is_readable[place] ? copies->bytes[place] : NULL;
}

/* Returns how many bytes it could read. */
static size_t peek(const struct pointer_search *search, const void *address, void *copy,
                   size_t size)
{
    size_t got = 0;

    while (got < size) {
        uintptr_t at = (uintptr_t)address + got;
        const char *page = copy_of_page(search, at / PAGE_BYTES);
        size_t part = MIN(size - got, PAGE_BYTES - at % PAGE_BYTES);
        if (!page)
            break;
        memcpy((char *)copy + got, page + at % PAGE_BYTES, part);
        got += part;
    }
    return got;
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

/* A block is read again when a shorter way leads to it, since the search then gets further. */
static bool is_best_visit(struct pointer_search *search, const void *address, unsigned plain_blocks)
{
    struct visited_block *block =
        word_table_get(&search->visited, (uintptr_t)address, sizeof *block);
    unsigned left =
        search->most_plain_blocks == UINT_MAX ? 1 : search->most_plain_blocks - plain_blocks;
    bool is_best = left > block->most_left;

    block->most_left = MAX(block->most_left, left);
    return is_best;
}

static bool reaches_first(struct pointer_search *search, struct heap_object *object)
{
    bool is_first = search->root_kind & ~object->reached_from &&
                    (!search->accept || search->accept(object, search->context));

    object->reached_from |= is_first ? search->root_kind : 0;
    return is_first;
}

static void follow(struct pointer_search *search, const char *word, unsigned plain_blocks)
{
    uintptr_t bits = (uintptr_t)word;
    /* Other allocators align their smallest blocks only as a pointer. */
    bool may_be_block =
        bits % BLOCK_ALIGNMENT == 0 || (bits % sizeof word == 0 && address_mark(word));

    if (bits < (uintptr_t)getpagesize() || bits >> ADDRESS_BITS || !may_be_block)
        return;
    if (search->see && !search->see(search, word))
        return;
    struct heap_object *object = heap_objects_find(word);
    struct heap_object *block = object && heap_object_is_block(object) ? object : NULL;
    if (object && !block && !object->is_request) {
        if (plain_blocks <= search->most_plain_blocks && reaches_first(search, object))
            add_range(search, word, object->size, 0);
        return;
    }
    /* What a communicator or its like holds is not part of whatever points at that. And one that is
     * dead holds nothing, although the quarantine has kept its memory. */
    const struct object *known = object_find(CLASS_NONE, word);
    bool is_boundary =
        known && (search->most_plain_blocks < UINT_MAX || object_has(known, FLAG_DEAD));
    /* Beyond its limit, the search goes on only to the blocks that the shim follows. */
    bool goes_on = block && reaches_first(search, block);
    goes_on |= plain_blocks < search->most_plain_blocks && !is_boundary &&
               is_best_visit(search, word, plain_blocks) && !module_at(word);
    if (goes_on)
        add_range(search, word, block ? block->size : block_size(search, word), plain_blocks + 1);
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

/* It skips the tables of Fortran handles, since they point at every object, lost or not. */
static void search_globals(struct pointer_search *search, bool (*is_wanted)(const struct module *))
{
    for (const struct module *module = NULL; (module = modules_next(module));) {
        const char *start = (const char *)module->data_start;
        const char *end = (const char *)module->data_end;
        while (start < end && module->is_loaded && is_wanted(module) &&
               !module_contains(module, &ledger)) {
            const char *table = end;
            for (const char *const *other = fortran_tables; *other; other++)
                table = *other >= start && *other < table ? *other : table;
            pointer_search_from(search, start, (size_t)(table - start));
            start = table + MAX(fortran_table_size, sizeof start);
        }
    }
}

static bool is_of_mpi(const struct module *module)
{
    return module->role == MODULE_MPI;
}

static bool is_of_system(const struct module *module)
{
    return module->role == MODULE_SYSTEM;
}

static bool is_of_pmix(const struct module *module)
{
    return strstr(basename(module->path), OMPI_PMIX_LIBRARY) != NULL;
}

void pointer_search_from_mpi_globals(struct pointer_search *search)
{
    search_globals(search, is_of_mpi);
}

void pointer_search_from_system_globals(struct pointer_search *search)
{
    search_globals(search, is_of_system);
}

void pointer_search_from_pmix_globals(struct pointer_search *search)
{
    search_globals(search, is_of_pmix);
}

bool pointer_search_run(struct pointer_search search, void (*roots)(struct pointer_search *))
{
    search.memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (search.memory >= 0) {
        search.bytes_left = BUDGET_BYTES;
        search.copies = pages_map(sizeof *search.copies);
        roots(&search);
        munmap(search.copies, sizeof *search.copies);
        word_table_clear(&search.visited, sizeof(struct visited_block));
        close(search.memory);
    }
    ledger.header->flags |= search.bytes_left == 0 ? LEDGER_SEARCH_CUT_SHORT : 0;
    return search.bytes_left > 0;
}
