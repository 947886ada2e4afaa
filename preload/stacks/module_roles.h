/* Tells whose code a loaded library is, from what it defines and from which libraries need it. */
#pragma once

#include "common/ledger_format.h"
#include "preload/loader/loaded_elf.h"

/* The role that the library has by itself. */
enum module_role library_role(const struct loaded_elf *library, const char *path);

/* Whether the loader has loaded `library` for the sake of `user`. */
bool library_is_needed_by(const struct loaded_elf *library, const struct loaded_elf *user);

/* Whether `library` uses a symbol that `provider` defines. */
bool library_uses(const struct loaded_elf *library, const struct loaded_elf *provider);
