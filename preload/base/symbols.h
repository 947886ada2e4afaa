/* Finds Open MPI's symbols by name, whichever library has them and however it was loaded.
 * Never call these under the guard: they take the loader's lock. */
#pragma once

#include <stdbool.h>

/* The definition that the shim's own hides, or NULL. */
void *symbol_next(const char *name);

/* The copy of a variable that is in use, which may be the program's, or NULL. */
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

/* Inside a hook: the function that it stands in front of. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static void *next_;                                                                        \
        (__typeof__(function) *)symbol_next_cached(&next_, #function);                             \
    })
