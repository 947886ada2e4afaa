/* Looks addresses up in one module's debug information and symbol table. Each part is indexed when
 * it is first needed, and kept for as long as the process lives. */
#pragma once

#include <elfutils/libdwfl.h>

typedef struct DebugIndex DebugIndex;

/* A function, or one place at which a function was inlined. */
struct scope {
    Dwarf_Die die;
    const struct scope *caller; /* what it was inlined into; NULL for a function */
};

/* Opens a program or a library for good, with its own addresses. Returns NULL if it cannot. */
Dwfl_Module *debug_module_open(const char *path);

/* Makes the name of one of the unit's source files absolute, if the unit says where it was
 * compiled.
 */
const char *debug_source_path(const char *file, Dwarf_Die *unit);

DebugIndex *debug_index_new(Dwfl_Module *module);

/* Returns the compilation unit, or NULL. Subtract `*bias` from an address to use it in the unit. */
Dwarf_Die *debug_index_unit(DebugIndex *index, Dwarf_Addr address, Dwarf_Addr *bias);

/* Returns the innermost scope at this address of the unit, or NULL. */
const struct scope *debug_index_scope(const DebugIndex *index, Dwarf_Die *unit, Dwarf_Addr address);

/* Returns the name of the symbol that covers the address, or NULL. */
const char *debug_index_symbol(DebugIndex *index, Dwarf_Addr address);
