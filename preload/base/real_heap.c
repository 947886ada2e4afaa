#include "preload/base/real_heap.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

static struct allocator real;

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

const struct allocator *real_allocator(void)
{
    return __atomic_load_n(&real.free, __ATOMIC_ACQUIRE) || find_real_functions() ? &real : NULL;
}

void *real_malloc(size_t size)
{
    return real_allocator() ? real.malloc(size) : NULL;
}

void real_free(void *block)
{
    if (real_allocator())
        real.free(block);
}

bool real_heap_is_glibc(void)
{
    Dl_info allocator;
    Dl_info libc;

    return real_allocator() && dladdr(real.malloc, &allocator) &&
           dladdr(gnu_get_libc_version(), &libc) && allocator.dli_fbase == libc.dli_fbase;
}
