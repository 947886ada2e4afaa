/* Finds the variable that a function keeps in a register or a word of its frame, and the type of
 * its result, from debug information. It knows the registers of x86-64. */
#pragma once

#include <glib.h>

#include "src/readers/debug_index.h"
#include "src/readers/result_type.h"

struct storage {
    int register_number; /* DWARF's; or -1 for a word on the stack */
    gint64 offset;       /* these two count bytes from the stack pointer */
    gint64 frame_pointer;
};

/* `address` is within the unit, and `scope` a function that is running there. Returns the name of
 * its pointer variable in that storage, or NULL. */
const char *variable_in(Dwfl_Module *module, const struct scope *scope, Dwarf_Addr address,
                        struct storage storage);

enum result_type result_type_of(const struct scope *scope);
