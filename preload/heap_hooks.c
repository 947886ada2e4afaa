#include "preload/heap_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "preload/faults.h"
#include "preload/guard.h"
#include "preload/quarantine.h"

bool heap_is_a_site;

static struct {
    __typeof__(malloc) *malloc;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(free) *free; /* set last */
} real;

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

static inline bool is_ready(void)
{
    return __atomic_load_n(&real.free, __ATOMIC_ACQUIRE) || find_real_functions();
}

__attribute__((cold, noinline)) static bool may_allocate_after_all(void)
{
    if (is_ready() && !(heap_is_a_site && fault_in_allocation()))
        return true;
    errno = ENOMEM;
    return false;
}

static inline bool may_allocate(void)
{
    return (__atomic_load_n(&real.free, __ATOMIC_ACQUIRE) && !heap_is_a_site) ||
           may_allocate_after_all();
}

EXPORT void *malloc(size_t size)
{
    return may_allocate() ? real.malloc(size) : NULL;
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    return may_allocate() ? real.calloc(nmemb, size) : NULL;
}

EXPORT void *realloc(void *ptr, size_t size)
{
    bool only_frees = ptr && size == 0;

    return (only_frees ? is_ready() : may_allocate()) ? real.realloc(ptr, size) : NULL;
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return may_allocate() ? real.posix_memalign(memptr, alignment, size) : ENOMEM;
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

__attribute__((noinline)) static void free_unless_held(void *block)
{
    if (block && !quarantine_takes(block))
        heap_real_free(block);
}

EXPORT void free(void *ptr)
{
    __typeof__(free) *real_free = __atomic_load_n(&real.free, __ATOMIC_ACQUIRE);

    if (ptr == quarantine_expected_address || quarantine_holds_blocks || !real_free)
        free_unless_held(ptr);
    else
        real_free(ptr);
}
