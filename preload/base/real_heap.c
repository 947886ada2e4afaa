#include "preload/base/real_heap.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

struct allocator real_heap;

__attribute__((cold, noinline)) static bool find_real_functions(void)
{
    static _Thread_local volatile bool is_searching;

    if (is_searching)
        return false;
    is_searching = true;
    real_heap.malloc = dlsym(RTLD_NEXT, "malloc");
    real_heap.calloc = dlsym(RTLD_NEXT, "calloc");
    real_heap.realloc = dlsym(RTLD_NEXT, "realloc");
    real_heap.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
    __atomic_store_n(&real_heap.free, dlsym(RTLD_NEXT, "free"), __ATOMIC_RELEASE);
    is_searching = false;
    return true;
}

bool real_heap_is_found(void)
{
    return __atomic_load_n(&real_heap.free, __ATOMIC_ACQUIRE) || find_real_functions();
}

void real_free(void *block)
{
    if (real_heap_is_found())
        real_heap.free(block);
}

bool real_heap_is_glibc(void)
{
    Dl_info allocator;
    Dl_info libc;

    return real_heap_is_found() && dladdr(real_heap.malloc, &allocator) &&
           dladdr(gnu_get_libc_version(), &libc) && allocator.dli_fbase == libc.dli_fbase;
}
