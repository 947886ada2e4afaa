#include "preload/hooks/heap_hooks.h"

#include <errno.h>
#include <stdlib.h>

#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/checks/quarantine.h"
#include "preload/faults/faults.h"
#include "preload/faults/forking.h"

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

#define CHOSEN(name) __atomic_load_n(&chosen.name, __ATOMIC_RELAXED)
#define CHOOSE(name, is_checked)                                                                   \
    __atomic_store_n(&chosen.name, (is_checked) ? checked_##name : real_allocator()->name,         \
                     __ATOMIC_RELAXED)

static void choose_functions(bool may_fail, bool may_keep_blocks)
{
    alloc_site_is_on = may_fail;
    CHOOSE(malloc, may_fail);
    CHOOSE(calloc, may_fail);
    CHOOSE(realloc, may_fail);
    CHOOSE(posix_memalign, may_fail);
    CHOOSE(free, may_fail || may_keep_blocks);
}

void heap_hooks_start(void)
{
    choose_functions(faults_use_site(SITE_ALLOC), faults_have_rules());
}

static bool may_allocate(void)
{
    if (real_allocator() && !(alloc_site_is_on && fault_in_allocation()))
        return true;
    /* A forked child exists only for this one fault, so its later allocations need no check. */
    if (alloc_site_is_on && forking_is_child())
        choose_functions(false, true);
    errno = ENOMEM;
    return false;
}

static void *checked_malloc(size_t size)
{
    return may_allocate() ? real_allocator()->malloc(size) : NULL;
}

static void *checked_calloc(size_t nmemb, size_t size)
{
    return may_allocate() ? real_allocator()->calloc(nmemb, size) : NULL;
}

static void *checked_realloc(void *ptr, size_t size)
{
    bool only_frees = ptr && size == 0;
    bool may_go_on = only_frees ? real_allocator() != NULL : may_allocate();

    return may_go_on ? real_allocator()->realloc(ptr, size) : NULL;
}

static int checked_posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return may_allocate() ? real_allocator()->posix_memalign(memptr, alignment, size) : ENOMEM;
}

__attribute__((noinline)) static void checked_free(void *ptr)
{
    if (ptr && !quarantine_takes(ptr))
        real_free(ptr);
}

EXPORT void *malloc(size_t size)
{
    return CHOSEN(malloc)(size);
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    return CHOSEN(calloc)(nmemb, size);
}

EXPORT void *realloc(void *ptr, size_t size)
{
    return CHOSEN(realloc)(ptr, size);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return CHOSEN(posix_memalign)(memptr, alignment, size);
}

EXPORT void free(void *ptr)
{
    if (__builtin_expect(ptr == this_thread.expected_free || quarantine_may_hold(ptr), false))
        checked_free(ptr);
    else
        CHOSEN(free)(ptr);
}
