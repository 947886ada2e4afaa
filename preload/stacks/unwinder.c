#include "preload/stacks/unwinder.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <stddef.h>
#include <ucontext.h>

#define QUOTE(name) #name
#define EXPANDED_NAME(name) QUOTE(name)

static backtrace_function *backtrace;
static __typeof__(unw_init_local) *init_cursor;
static __typeof__(unw_step) *step_cursor;
static __typeof__(unw_get_reg) *read_register;

const char *unwinder_load(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return dlerror();
    backtrace = dlsym(library, "unw_backtrace");
    init_cursor = dlsym(library, EXPANDED_NAME(unw_init_local));
    step_cursor = dlsym(library, EXPANDED_NAME(unw_step));
    read_register = dlsym(library, EXPANDED_NAME(unw_get_reg));
    if (!backtrace || !init_cursor || !step_cursor || !read_register)
        return "libunwind.so.8 lacks a function that the shim needs";
    return NULL;
}

backtrace_function *unwinder_backtrace(void)
{
    return backtrace;
}

bool unwinder_locate(void *const *addresses, unsigned count, const char *base, uint32_t *offsets)
{
    union {
        ucontext_t libc;
        unw_context_t libunwind;
    } context;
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
