#include "preload/stacks/unwinder.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <stddef.h>
#include <ucontext.h>

#include "preload/base/state.h"

#define QUOTE(name) #name
#define EXPANDED_NAME(name) QUOTE(name)

union context {
    ucontext_t libc;
    unw_context_t libunwind;
};

static backtrace_function *backtrace;
static __typeof__(unw_init_local) *init_cursor;
static __typeof__(unw_step) *step_cursor;
static __typeof__(unw_get_reg) *read_register;
static __typeof__(unw_flush_cache) *flush_cache;
static unw_addr_space_t *address_space;

static backtrace_function backtrace_by_steps;

const char *unwinder_load(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return dlerror();
    /* unw_backtrace frees its cache so late in a thread's end that ThreadSanitizer crashes. */
    backtrace = shim.under_sanitizer ? backtrace_by_steps : dlsym(library, "unw_backtrace");
    init_cursor = dlsym(library, EXPANDED_NAME(unw_init_local));
    step_cursor = dlsym(library, EXPANDED_NAME(unw_step));
    read_register = dlsym(library, EXPANDED_NAME(unw_get_reg));
    flush_cache = dlsym(library, EXPANDED_NAME(unw_flush_cache));
    address_space = dlsym(library, EXPANDED_NAME(unw_local_addr_space));
    if (!backtrace || !init_cursor || !step_cursor || !read_register || !flush_cache ||
        !address_space)
        return "libunwind.so.8 lacks a function that the shim needs";
    return NULL;
}

static int backtrace_by_steps(void **addresses, int most)
{
    union context context;
    unw_cursor_t cursor;

    if (getcontext(&context.libc) != 0 || init_cursor(&cursor, &context.libunwind) != 0)
        return 0;
    int found = 0;
    for (unw_word_t address; found < most && step_cursor(&cursor) > 0; found++) {
        read_register(&cursor, UNW_REG_IP, &address);
        addresses[found] = (void *)address;
    }
    return found;
}

void unwinder_forget_code(void)
{
    flush_cache(*address_space, 0, 0);
    /* unw_backtrace has a further cache, which cannot be flushed. */
    backtrace = backtrace_by_steps;
}

backtrace_function *unwinder_backtrace(void)
{
    return backtrace;
}

bool unwinder_locate(void *const *addresses, unsigned count, const char *base, uint32_t *offsets)
{
    union context context;
    unw_cursor_t cursor;
    unsigned found = 0;

    if (getcontext(&context.libc) != 0 || init_cursor(&cursor, &context.libunwind) != 0)
        return false;
    while (found < count && step_cursor(&cursor) > 0) {
        unw_word_t stack_pointer;
        read_register(&cursor, UNW_REG_SP, &stack_pointer);
        /* An x86 call instruction pushes the return address here. On processors that keep it
         * elsewhere, the check below fails and the stack is unwound every time. */
        uintptr_t address_on_stack = stack_pointer - sizeof(void *);
        if (address_on_stack < (uintptr_t)base)
            continue;
        if (address_on_stack - (uintptr_t)base > UINT32_MAX ||
            *(void **)address_on_stack != addresses[found])
            return false;
        offsets[found++] = (uint32_t)(address_on_stack - (uintptr_t)base);
    }
    return found == count;
}
