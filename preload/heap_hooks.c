#include "preload/heap_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "preload/faults.h"
#include "preload/guard.h"
#include "preload/quarantine.h"

struct allocator {
    __typeof__(malloc) *malloc;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(free) *free;
};

static __typeof__(malloc) checked_malloc;
static __typeof__(calloc) checked_calloc;
static __typeof__(realloc) checked_realloc;
static __typeof__(posix_memalign) checked_posix_memalign;
static __typeof__(free) checked_free;

static struct allocator real;
/* Making one communicator takes 150 of these calls, so each is a single jump while it can be. */
static struct allocator chosen = {checked_malloc, checked_calloc, checked_realloc,
                                  checked_posix_memalign, checked_free};
static bool is_a_site;

#define CHOSEN(name) __atomic_load_n(&chosen.name, __ATOMIC_RELAXED)
#define CHOOSE(name, is_checked)                                                                   \
    __atomic_store_n(&chosen.name, (is_checked) || !real.name ? checked_##name : real.name,        \
                     __ATOMIC_RELAXED)

/* False for an allocation that dlsym makes meanwhile, which it can do without. */
__attribute__((cold, noinline)) static bool find_real_functions(void)
{
    static _Thread_local volatile bool is_searching;

    if (is_searching)
        return false;
    is_searching = true;
    real.malloc = dlsym(RTLD_NEXT, "malloc");
    real.calloc = dlsym(RTLD_NEXT, "calloc");
    real.realloc = dlsym(RTLD_NEXT, "realloc");
    real.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    __atomic_store_n(&real.free, dlsym(RTLD_NEXT, "free"), __ATOMIC_RELEASE);
    is_searching = false;
    return true;
}

static bool is_ready(void)
{
    return __atomic_load_n(&real.free, __ATOMIC_ACQUIRE) || find_real_functions();
}

void heap_set_up(enum heap_role role)
{
    is_a_site = role == HEAP_IS_A_SITE;
    CHOOSE(malloc, is_a_site);
    CHOOSE(calloc, is_a_site);
    CHOOSE(realloc, is_a_site);
    CHOOSE(posix_memalign, is_a_site);
    CHOOSE(free, role != HEAP_IS_PLAIN);
}

static bool may_allocate(void)
{
    if (is_ready() && !(is_a_site && fault_in_allocation()))
        return true;
    errno = ENOMEM;
    return false;
}

static void *checked_malloc(size_t size)
{
    return may_allocate() ? real.malloc(size) : NULL;
}

static void *checked_calloc(size_t nmemb, size_t size)
{
    return may_allocate() ? real.calloc(nmemb, size) : NULL;
}

static void *checked_realloc(void *ptr, size_t size)
{
    bool only_frees = ptr && size == 0;

    return (only_frees ? is_ready() : may_allocate()) ? real.realloc(ptr, size) : NULL;
}

static int checked_posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return may_allocate() ? real.posix_memalign(memptr, alignment, size) : ENOMEM;
}

__attribute__((noinline)) static void checked_free(void *ptr)
{
    if (ptr && !quarantine_takes(ptr))
        heap_real_free(ptr);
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
    if (__builtin_expect(ptr == quarantine_expected_address, false))
        checked_free(ptr);
    else
        CHOSEN(free)(ptr);
}

void *heap_real_malloc(size_t size)
{
    return is_ready() ? real.malloc(size) : NULL;
}

void heap_real_free(void *block)
{
    if (is_ready())
        real.free(block);
}
