#include "preload/hooks/objects/heap_hooks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "preload/base/address_marks.h"
#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/base/sanitizers.h"
#include "preload/checks/quarantine.h"
#include "preload/faults/faults.h"
#include "preload/loader/symbols.h"
#include "preload/model/heap_objects.h"
#include "preload/stacks/allocation_owner.h"

static bool alloc_site_is_on;
static bool checks_every_free;
static bool clears_blocks;
static bool notes_blocks;
static bool notes_more; /* than the last block */

void heap_hooks_start(void)
{
    shim.notes_block_sizes = !real_heap_is_glibc() && !sanitizer_owns_heap();
    notes_more = shim.notes_block_sizes;
}

void heap_hooks_choose(void)
{
    alloc_site_is_on = faults_need_visits(SITE_ALLOC);
    checks_every_free = alloc_site_is_on || faults_have_rules();
    /* An error path may destroy a half-built object. In an audit, chance must not decide what its
     * unset fields hold. */
    clears_blocks = shim.runs_workload && alloc_site_is_on && faults_have_rules();
    notes_blocks = !shim.under_sanitizer;
    /* Valgrind and the sanitizers look for lost blocks themselves. */
    shim.follows_blocks = notes_blocks && !shim.under_valgrind &&
                          (shim.runs_workload ? !faults_are_held() : faults_have_rules());
    notes_more = shim.notes_block_sizes || shim.follows_blocks;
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

/* This must not wait for the lock, for the reason that checks/quarantine.c gives for free. */
static void follow_block(void *block, size_t size, const void *caller)
{
    bool is_in_call = shim.runs_workload ? thread_calls.number != 0 : innermost_call() != NULL;

    if (!shim.is_on || shim.phase != PHASE_RUNNING || !is_in_call || size > UINT32_MAX ||
        this_thread.holds_lock || this_thread.is_finding_symbols || this_thread.ignores_blocks ||
        !lock_try_acquire())
        return;
    if (this_thread.allocates_for_mpi || allocation_is_for_mpi(caller))
        heap_objects_add(block, 0, (uint32_t)size)->is_from_pmix = this_thread.allocates_for_mpi;
    lock_release();
}

void heap_hooks_adopt(void *block)
{
    bool was_for_mpi = this_thread.allocates_for_mpi;

    this_thread.allocates_for_mpi = true;
    if (block && shim.follows_blocks)
        follow_block(block, malloc_usable_size(block), NULL);
    this_thread.allocates_for_mpi = was_for_mpi;
}

/* `caller` is NULL for a block that is not to be followed. */
__attribute__((noinline)) static void *noted(void *block, size_t size, const void *caller)
{
    if (block && shim.notes_block_sizes)
        block_set_size(block, size);
    if (block && shim.follows_blocks && caller)
        follow_block(block, size, caller);
    return block;
}

/* Fresh memory may still have its last owner's pointers. The search would take a lost block that
 * one of those leads to for a part of this one. They become odd, and so stay as useless as they
 * were. */
__attribute__((noinline)) static void spoil_stale_pointers(char **words, size_t size)
{
    enum {
        MOST_WORDS = 512
    };

    if (!heap_objects_have(words) || !lock_try_acquire())
        return;
    for (size_t index = 0; index < size / sizeof *words && index < MOST_WORDS; index++) {
        const struct heap_object *target =
            heap_objects_have(words[index]) ? heap_objects_find(words[index]) : NULL;
        if (target && heap_object_is_block(target))
            words[index]++;
    }
    lock_release();
}

/* These end in tail calls where they can. That leaves no frame, so a sanitizer records the same
 * stack as without the shim. */
EXPORT void *malloc(size_t size)
{
    if (!may_allocate(__builtin_return_address(0)))
        return NULL;
    if (!notes_blocks && !notes_more)
        return real_heap.malloc(size);
    void *block = real_heap.malloc(size);
    if (notes_more)
        noted(block, size, __builtin_return_address(0));
    if (block && clears_blocks && heap_objects_have(block))
        memset(block, 0, size);
    else if (block && shim.follows_blocks)
        spoil_stale_pointers(block, size);
    this_thread.last_block = ~(uintptr_t)block;
    this_thread.last_block_size = size;
    return block;
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    if (!may_allocate(__builtin_return_address(0)))
        return NULL;
    if (notes_more)
        return noted(real_heap.calloc(nmemb, size), nmemb * size, __builtin_return_address(0));
    return real_heap.calloc(nmemb, size);
}

EXPORT void *realloc(void *ptr, size_t size)
{
    bool only_frees = ptr && size == 0;
    size_t old_size = shim.notes_block_sizes ? block_noted_size(ptr) : 0;
    /* A table that was there before does not become this call's by growing. */
    bool is_followed = !ptr || (shim.follows_blocks && heap_objects_have(ptr));

    if (only_frees ? !real_heap_is_found() : !may_allocate(__builtin_return_address(0)))
        return NULL;
    /* Afterwards the address may be another thread's. */
    if (address_mark(ptr))
        block_set_state(ptr, BLOCK_PLAIN);
    if (!notes_more)
        return real_heap.realloc(ptr, size);
    void *block = real_heap.realloc(ptr, size);
    if (!block && size > 0)
        noted(ptr, old_size, NULL);
    return noted(block, size, is_followed ? __builtin_return_address(0) : NULL);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!may_allocate(__builtin_return_address(0)))
        return ENOMEM;
    if (!notes_more)
        return real_heap.posix_memalign(memptr, alignment, size);
    int error = real_heap.posix_memalign(memptr, alignment, size);
    noted(error ? NULL : *memptr, size, __builtin_return_address(0));
    return error;
}

EXPORT void free(void *ptr)
{
    if (checks_every_free || ptr == this_thread.expected_free || address_mark(ptr))
        checked_free(ptr);
    else
        real_free(ptr);
}
