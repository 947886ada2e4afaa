#include "preload/stacks/unwinder.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <stddef.h>
#include <ucontext.h>

#include "preload/base/spare_stack.h"
#include "preload/base/state.h"

#define QUOTE(name) #name
#define EXPANDED_NAME(name) QUOTE(name)

union context {
    ucontext_t libc;
    unw_context_t libunwind;
};

/* On x86-64, unw_getcontext is a function of the library, which is not linked. */
#ifdef __x86_64__
#define SAVE_CONTEXT(context) getcontext(&(context).libc)
#else
#define SAVE_CONTEXT(context) unw_getcontext(&(context).libunwind)
#endif

typedef int backtrace_function(void **addresses, int most);

static backtrace_function *backtrace;
static __typeof__(unw_init_local) *init_cursor;
static __typeof__(unw_step) *step_cursor;
static __typeof__(unw_get_reg) *read_register;
static __typeof__(unw_get_save_loc) *find_saved_register;
static __typeof__(unw_flush_cache) *flush_cache;
static unw_addr_space_t *address_space;

static backtrace_function backtrace_by_steps;

/* In libunwind 1.3, unw_backtrace gives most addresses one byte too low, but not all. */
__attribute__((noinline)) static bool gives_return_addresses(backtrace_function *candidate)
{
    void *addresses[2] = {0};

    candidate(addresses, 2);
    return addresses[1] == __builtin_return_address(0);
}

const char *unwinder_load(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return dlerror();
    /* unw_backtrace frees its cache so late in a thread's end that ThreadSanitizer crashes. */
    backtrace = shim.under_sanitizer ? backtrace_by_steps
                                     : (backtrace_function *)dlsym(library, "unw_backtrace");
    init_cursor = dlsym(library, EXPANDED_NAME(unw_init_local));
    step_cursor = dlsym(library, EXPANDED_NAME(unw_step));
    read_register = dlsym(library, EXPANDED_NAME(unw_get_reg));
    find_saved_register = dlsym(library, EXPANDED_NAME(unw_get_save_loc));
    flush_cache = dlsym(library, EXPANDED_NAME(unw_flush_cache));
    address_space = dlsym(library, EXPANDED_NAME(unw_local_addr_space));
    if (!backtrace || !init_cursor || !step_cursor || !read_register || !find_saved_register ||
        !flush_cache || !address_space)
        return "libunwind.so.8 lacks a function that the shim needs";
    if (!gives_return_addresses(backtrace))
        backtrace = backtrace_by_steps;
    return NULL;
}

/* The context must stay in place while the cursor is used, and so must the caller's frame. */
#define START_CURSOR(cursor, context)                                                              \
    (spare_stack_origin()                                                                          \
         ? init_cursor(&(cursor), (unw_context_t *)spare_stack_origin()) == 0                      \
         : SAVE_CONTEXT(context) == 0 && init_cursor(&(cursor), &(context).libunwind) == 0)

static int backtrace_by_steps(void **addresses, int most)
{
    union context context;
    unw_cursor_t cursor;

    if (!START_CURSOR(cursor, context))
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

unsigned unwinder_backtrace(void **addresses, unsigned most, const void *first)
{
    enum {
        MOST_OWN_FRAMES = 9
    };
    void *all[MOST_OWN_FRAMES + UNWINDER_MOST_FRAMES];
    /* unw_backtrace can only start from where it is called. */
    int found =
        (spare_stack_origin() ? backtrace_by_steps : backtrace)(all, MOST_OWN_FRAMES + (int)most);
    unsigned count = 0;

    for (int index = 0; index < found && count < most; index++) {
        if (count > 0 || all[index] == first)
            addresses[count++] = all[index];
    }
    return count;
}

/* Where the callee keeps the address at which the cursor's frame goes on. If this is wrong, the
 * caller's check fails, and the stack is unwound every time. */
static uintptr_t place_of_return_address(unw_cursor_t *cursor)
{
#ifdef __aarch64__
    unw_save_loc_t place = {UNW_SLT_NONE};

    find_saved_register(cursor, UNW_AARCH64_X30, &place);
    return place.type == UNW_SLT_MEMORY ? place.u.addr : 0;
#else
    unw_word_t stack_pointer;

    read_register(cursor, UNW_REG_SP, &stack_pointer);
    return stack_pointer - sizeof(void *); /* an x86 call instruction pushes it */
#endif
}

bool unwinder_locate(void *const *addresses, unsigned count, const char *base, uint32_t *offsets)
{
    union context context;
    unw_cursor_t cursor;

    if (!START_CURSOR(cursor, context))
        return false;
    unsigned found = 0;
    while (found < count && step_cursor(&cursor) > 0) {
        uintptr_t address_on_stack = place_of_return_address(&cursor);
        if (address_on_stack < (uintptr_t)base)
            continue;
        if (address_on_stack - (uintptr_t)base > UINT32_MAX ||
            *(void **)address_on_stack != addresses[found])
            return false;
        offsets[found++] = (uint32_t)(address_on_stack - (uintptr_t)base);
    }
    return found == count;
}
