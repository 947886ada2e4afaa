/* Finds Open MPI's symbols by name, whichever library has them and however it was loaded. Never
 * call these while holding the shim's lock, because they take the loader's lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns the function that would be used without the shim, or NULL. */
void *symbol_next(const char *name);

/* Returns the address of a global variable, or NULL. If the linker has copied the variable into the
 * program, this is that copy, which is the one in use. */
void *symbol_variable(const char *name);

/* Like symbol_next, but quick for a name that is missing: it looks only where earlier searches have
 * found MPI. */
void *symbol_next_in_mpi(const char *name);

struct next_symbol {
    const char *name;
    void *address;
};

/* Looks up every function that is named in a NEXT. A later lookup could wait for ever for the
 * loader's lock, which a library's constructor may hold while it waits for us. */
void symbols_find_all_next(void);

static inline void *symbol_next_cached(struct next_symbol *next)
{
    void *address = __atomic_load_n(&next->address, __ATOMIC_RELAXED);

    if (!address) {
        address = symbol_next(next->name);
        __atomic_store_n(&next->address, address, __ATOMIC_RELAXED);
    }
    return address;
}

/* Like NEXT, for a function that only some releases have. It is NULL in the others. */
#define NEXT_IF_ANY(function)                                                                      \
    ({                                                                                             \
        static struct next_symbol next_ __attribute__((section("next_symbols"))) = {#function};    \
        (__typeof__(function) *)__atomic_load_n(&next_.address, __ATOMIC_RELAXED);                 \
    })

/* The same as symbol_next, but looked up only once. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static struct next_symbol next_ __attribute__((section("next_symbols"))) = {#function};    \
        (__typeof__(function) *)symbol_next_cached(&next_);                                        \
    })
