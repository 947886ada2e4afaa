/* The names that a library exports or imports. */
#pragma once

#include <stdbool.h>

typedef void symbol_visitor(const char *name, bool is_defined, void *context);

void visit_dynamic_symbols(const char *path, symbol_visitor *visit, void *context);

/* Whether the file's dynamic symbol table defines, or at least mentions, the name. */
bool file_has_symbol(const char *path, const char *name, bool must_define);
