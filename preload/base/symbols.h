/* Finds Open MPI's symbols by name, whichever library has them and however it was loaded. Never
 * call these while holding the shim's lock, because they take the loader's lock. */
#pragma once

#include <stdbool.h>

/* Returns the definition that would be used if the shim did not define the name, or NULL. */
void *symbol_next(const char *name);

/* Returns the address of a global variable, or NULL. If the linker has copied the variable into the
 * program, this is that copy, which is the one in use. */
void *symbol_variable(const char *name);

static inline void *symbol_next_cached(void **cache, const char *name)
{
    void *symbol = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (!symbol) {
        symbol = symbol_next(name);
        __atomic_store_n(cache, symbol, __ATOMIC_RELAXED);
    }
    return symbol;
}

/* For use inside a hook: the real function that the hook replaces. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static void *next_;                                                                        \
        (__typeof__(function) *)symbol_next_cached(&next_, #function);                             \
    })
