#include "preload/hooks/objects/heap_hooks.h"

#include <errno.h>
#include <stdlib.h>

#include "preload/base/address_marks.h"
#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/base/sanitizers.h"
#include "preload/checks/quarantine.h"
#include "preload/faults/faults.h"
#include "preload/loader/symbols.h"

static __typeof__(malloc) checked_malloc;
static __typeof__(calloc) checked_calloc;
static __typeof__(realloc) checked_realloc;
static __typeof__(posix_memalign) checked_posix_memalign;
static __typeof__(free) checked_free;

/* The functions that the exported ones jump to. Making one communicator takes about 150 heap calls,
 * so they go straight to the real allocator whenever no check is needed. */
static struct allocator chosen = {checked_malloc, checked_calloc, checked_realloc,
                                  checked_posix_memalign, checked_free};
static bool alloc_site_is_on;
static bool notes_blocks;

#define CHOSEN(name) __atomic_load_n(&chosen.name, __ATOMIC_RELAXED)
#define CHOOSE(name, is_checked)                                                                   \
    __atomic_store_n(&chosen.name, (is_checked) ? checked_##name : real_allocator()->name,         \
                     __ATOMIC_RELAXED)

void heap_hooks_start(void)
{
    shim.notes_block_sizes = !real_heap_is_glibc() && !sanitizer_owns_heap();
}

void heap_hooks_choose(void)
{
    bool may_fail = faults_need_visits(SITE_ALLOC);

    alloc_site_is_on = may_fail;
    notes_blocks = !shim.under_sanitizer;
    CHOOSE(malloc, false);
    CHOOSE(calloc, may_fail);
    CHOOSE(realloc, may_fail);
    CHOOSE(posix_memalign, may_fail);
    CHOOSE(free, may_fail || faults_have_rules());
}

/* The address of malloc would not tell: a program that is not position-independent has a stub of
 * its own for each function whose address it takes. */
bool heap_hooks_see_blocks(void)
{
    __typeof__(malloc) *default_malloc = symbol_variable("malloc");
    __typeof__(free) *default_free = symbol_variable("free");
    void *block = default_malloc(1);
    bool was_seen = this_thread.last_block == ~(uintptr_t)block;

    default_free(block);
    return was_seen;
}

static bool may_allocate(const void *caller)
{
    if (real_allocator() && !(alloc_site_is_on && fault_in_allocation(caller)))
        return true;
    /* Checks are slow, so they end with the last allocation that a rule can fail. */
    if (alloc_site_is_on)
        heap_hooks_choose();
    errno = ENOMEM;
    return false;
}

/* It serves only until the real allocator has been chosen. */
static void *checked_malloc(size_t size)
{
    return real_allocator() ? real_allocator()->malloc(size) : NULL;
}

static void *checked_calloc(size_t nmemb, size_t size)
{
    return may_allocate(__builtin_return_address(0)) ? real_allocator()->calloc(nmemb, size) : NULL;
}

static void *checked_realloc(void *ptr, size_t size)
{
    bool only_frees = ptr && size == 0;
    bool may_go_on =
        only_frees ? real_allocator() != NULL : may_allocate(__builtin_return_address(0));

    return may_go_on ? real_allocator()->realloc(ptr, size) : NULL;
}

static int checked_posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return may_allocate(__builtin_return_address(0))
               ? real_allocator()->posix_memalign(memptr, alignment, size)
               : ENOMEM;
}

__attribute__((noinline)) static void checked_free(void *ptr)
{
    if (!ptr || quarantine_takes(ptr))
        return;
    block_set_state(ptr, BLOCK_PLAIN);
    real_free(ptr);
}

static void *with_size_noted(void *block, size_t size)
{
    if (block)
        block_set_size(block, size);
    return block;
}

EXPORT void *malloc(size_t size)
{
    if (alloc_site_is_on && !may_allocate(__builtin_return_address(0)))
        return NULL;
    /* A tail call leaves no frame, so a sanitizer records the same stack as without the shim. */
    if (!notes_blocks && !shim.notes_block_sizes)
        return CHOSEN(malloc)(size);
    void *block = CHOSEN(malloc)(size);
    this_thread.last_block = ~(uintptr_t)block;
    this_thread.last_block_size = size;
    return shim.notes_block_sizes ? with_size_noted(block, size) : block;
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    if (shim.notes_block_sizes)
        return with_size_noted(CHOSEN(calloc)(nmemb, size), nmemb * size);
    return CHOSEN(calloc)(nmemb, size);
}

EXPORT void *realloc(void *ptr, size_t size)
{
    size_t old_size = block_noted_size(ptr);

    /* Afterwards the address may be another thread's. */
    if (address_mark(ptr))
        block_set_state(ptr, BLOCK_PLAIN);
    if (!shim.notes_block_sizes)
        return CHOSEN(realloc)(ptr, size);
    void *block = CHOSEN(realloc)(ptr, size);
    if (!block && size > 0)
        with_size_noted(ptr, old_size);
    return with_size_noted(block, size);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!shim.notes_block_sizes)
        return CHOSEN(posix_memalign)(memptr, alignment, size);
    int error = CHOSEN(posix_memalign)(memptr, alignment, size);
    with_size_noted(error ? NULL : *memptr, size);
    return error;
}

EXPORT void free(void *ptr)
{
    if (__builtin_expect(ptr == this_thread.expected_free || address_mark(ptr), false))
        checked_free(ptr);
    else
        CHOSEN(free)(ptr);
}
