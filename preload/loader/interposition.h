/* Puts the shim's hooks in the place of the functions of MPI, Open MPI and PMIx.
 *
 * The shim does not export these names, because a job would then find functions that its library
 * lacks. Instead, each symbol that a library does export is changed to point at its hook, in the
 * process's memory only. The loader then hands out the hook wherever it would have handed out the
 * function. References that it had bound already are changed too. */
#pragma once

#include "preload/loader/loaded_elf.h"

struct hook {
    const char *name;
    void *function;
    void **real; /* gets the library's function before the hook can be called; may be NULL */
    bool is_mpi_function; /* only the MPI library's is replaced, and not a profiling tool's */
    void *original;       /* NULL until a library has the function */
    const ElfW(Sym) *symbol;
    unsigned long long loads; /* the loader's count of them when the symbol was changed */
};

#define HOOK_ROW(name, ...)                                                                        \
    static struct hook hook_##name                                                                 \
        __attribute__((used, section("hooks"), aligned(sizeof(void *)))) = {#name, __VA_ARGS__}

/* Declares that the shim's function of this name replaces Open MPI's, which REAL then gives. */
#define HOOK(name)                                                                                 \
    static void *real_##name;                                                                      \
    HOOK_ROW(name, name, &real_##name)
#define REAL(name) ((__typeof__(name) *)real_##name)

/* Hooks the libraries that were loaded since the last call, once one of them exports `mpi_marker`.
 * Returns whether that has just happened. Call it without the lock, before the constructors of
 * those libraries run. */
bool interposition_catch_up(const char *mpi_marker);

/* False if the system refused a change, so that some calls pass their hooks by. */
bool interposition_is_complete(void);

/* Returns the next hook, or the first for NULL; and NULL after the last. */
const struct hook *hooks_next(const struct hook *previous);

/* For a hook, returns the function that it has replaced. Any other address is returned as it is. */
void *without_hook(void *address);
