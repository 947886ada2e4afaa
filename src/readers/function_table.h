/* Finds where the function around an address starts. It reads the table that a file keeps for
 * unwinding, which survives stripping and covers static functions too. */
#pragma once

#include <glib.h>
#include <libelf.h>

/* Returns 0 if the file has no such table, or the address comes before its first function. */
guint64 function_start(Elf *elf, guint64 address);
