/* Keeps the list of modules (the program and its loaded libraries) and the role of each, which
 * gives a stack frame its origin. */
#pragma once

#include <stdbool.h>

#include "common/ledger_format.h"
#include "preload/base/state.h"
#include "preload/loader/loaded_elf.h"

struct module {
    uintptr_t start;
    uintptr_t end;
    struct loaded_elf elf;
    void *const *data_start; /* of its global variables */
    void *const *data_end;
    const unsigned char *code;
    size_t code_size;
    const char *path;
    enum module_role role;
    bool is_loaded;
    bool is_loader;
    bool names_mpi; /* it has or uses a function of MPI */
    bool is_in_ledger;
    bool is_in_stacks; /* a stored stack has an address in it */
    uint16_t number;
    const void *build_id;
    size_t build_id_length;
};

static inline bool module_contains(const struct module *module, const void *address)
{
    return (uintptr_t)address >= module->start && (uintptr_t)address < module->end;
}

/* Searches the list as it was at its last refresh. Returns NULL for the heap and for stacks. */
struct module *module_at(const void *address);

/* Like module_at, but slower: it first refreshes the list if libraries were loaded or unloaded. */
struct module *module_of_code(const void *address);

/* Returns the first module for NULL, and NULL after the last. Modules that were unloaded stay in
 * the list. */
struct module *modules_next(const struct module *previous);

void modules_refresh(void);

/* Adds every loaded module, and not only those on recorded stacks: reports name the program and its
 * libmpi, and Valgrind's stacks may pass through any module. */
void modules_add_all_to_ledger(void);

/* Returns the address in the form that the ledger stores for a frame, or 0 if it is in no
 * module. */
uint64_t module_encode_frame(const void *address);
