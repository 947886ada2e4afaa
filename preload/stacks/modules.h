/* The loaded program and libraries, and whose code each one is. */
#pragma once

#include <stdbool.h>

#include "ledger/format.h"
#include "preload/base/state.h"

struct module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    const char *path;
    enum module_role role;
    bool is_loaded;
    bool is_loader;
    uint16_t number;
    const void *build_id;
    size_t build_id_length;
    bool is_in_ledger;
};

/* Among the modules known when module_of_code last ran; NULL for the heap and for stacks. */
struct module *module_at(const void *address);

/* Takes note of libraries that came or went, and so is slower. */
struct module *module_of_code(const void *address);

/* For stacks that come from Valgrind. */
void modules_add_all_to_ledger(void);

/* The address as the ledger stores it. */
uint64_t module_encode_frame(const void *address);
