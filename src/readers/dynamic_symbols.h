/* Reads an ELF file's dynamic symbol table: the names that it exports or imports. */
#pragma once

#include <stdbool.h>

typedef void symbol_visitor(const char *name, bool is_defined, void *context);

void visit_dynamic_symbols(const char *path, symbol_visitor *visit, void *context);

/* Whether the name is in the file's dynamic symbol table. With `must_define`, an import of the name
 * does not count. */
bool file_has_symbol(const char *path, const char *name, bool must_define);
