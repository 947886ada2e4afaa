#include "preload/hooks/objects/heap_hooks.h"

#include <errno.h>
#include <stdlib.h>

#include "preload/base/address_marks.h"
#include "preload/base/real_heap.h"
#include "preload/base/sanitizers.h"
#include "preload/checks/quarantine.h"
#include "preload/faults/faults.h"
#include "preload/loader/symbols.h"

static bool alloc_site_is_on;
static bool checks_every_free;
static bool notes_blocks;

void heap_hooks_start(void)
{
    shim.notes_block_sizes = !real_heap_is_glibc() && !sanitizer_owns_heap();
}

void heap_hooks_choose(void)
{
    alloc_site_is_on = faults_need_visits(SITE_ALLOC);
    checks_every_free = alloc_site_is_on || faults_have_rules();
    notes_blocks = !shim.under_sanitizer;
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

__attribute__((noinline)) static bool is_failed_by_rule(const void *caller)
{
    if (!fault_in_allocation(caller))
        return false;
    /* Checks are slow, so they end with the last allocation that a rule can fail. */
    heap_hooks_choose();
    return true;
}

static inline bool may_allocate(const void *caller)
{
    if (real_heap_is_found() && !(alloc_site_is_on && is_failed_by_rule(caller)))
        return true;
    errno = ENOMEM;
    return false;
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

/* These end in tail calls where they can. That leaves no frame, so a sanitizer records the same
 * stack as without the shim. */
EXPORT void *malloc(size_t size)
{
    if (!may_allocate(__builtin_return_address(0)))
        return NULL;
    if (!notes_blocks && !shim.notes_block_sizes)
        return real_heap.malloc(size);
    void *block = real_heap.malloc(size);
    this_thread.last_block = ~(uintptr_t)block;
    this_thread.last_block_size = size;
    return shim.notes_block_sizes ? with_size_noted(block, size) : block;
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    if (!may_allocate(__builtin_return_address(0)))
        return NULL;
    if (shim.notes_block_sizes)
        return with_size_noted(real_heap.calloc(nmemb, size), nmemb * size);
    return real_heap.calloc(nmemb, size);
}

EXPORT void *realloc(void *ptr, size_t size)
{
    bool only_frees = ptr && size == 0;
    size_t old_size = shim.notes_block_sizes ? block_noted_size(ptr) : 0;

    if (only_frees ? !real_heap_is_found() : !may_allocate(__builtin_return_address(0)))
        return NULL;
    /* Afterwards the address may be another thread's. */
    if (address_mark(ptr))
        block_set_state(ptr, BLOCK_PLAIN);
    if (!shim.notes_block_sizes)
        return real_heap.realloc(ptr, size);
    void *block = real_heap.realloc(ptr, size);
    if (!block && size > 0)
        with_size_noted(ptr, old_size);
    return with_size_noted(block, size);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!may_allocate(__builtin_return_address(0)))
        return ENOMEM;
    if (!shim.notes_block_sizes)
        return real_heap.posix_memalign(memptr, alignment, size);
    int error = real_heap.posix_memalign(memptr, alignment, size);
    with_size_noted(error ? NULL : *memptr, size);
    return error;
}

EXPORT void free(void *ptr)
{
    if (checks_every_free || ptr == this_thread.expected_free || address_mark(ptr))
        checked_free(ptr);
    else
        real_free(ptr);
}
