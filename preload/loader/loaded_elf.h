/* Reads the dynamic section of a program or library where the loader has mapped it. Nothing here
 * calls the loader or needs the lock. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct loaded_elf {
    uintptr_t bias;
    const ElfW(Phdr) *segments;
    unsigned segment_count;
    const ElfW(Dyn) *dynamic; /* NULL if it has no dynamic section */
};

struct loaded_elf elf_from(const struct dl_phdr_info *info);

/* These read an entry of the dynamic section, and give 0 or NULL if there is none. */
uintptr_t elf_number(const struct loaded_elf *elf, int64_t tag);
const void *elf_table(const struct loaded_elf *elf, int64_t tag);

/* Returns the segment of this type that has the address, or NULL. */
const ElfW(Phdr) *elf_segment_at(const struct loaded_elf *elf, uint32_t type, const void *address);

/* These return the symbol by which the module exports this name, or NULL. */
ElfW(Sym) *elf_exported_symbol(const struct loaded_elf *elf, const char *name);
ElfW(Sym) *elf_exported_function(const struct loaded_elf *elf, const char *name);

/* Calls the function for each relocation that asks the loader for a symbol. */
typedef void relocation_visitor(void **place, const ElfW(Sym) *symbol, void *context);
void elf_visit_relocations(const struct loaded_elf *elf, relocation_visitor *visit, void *context);

/* Makes the segment writable, or gives it back the protection that the loader gave it. */
bool elf_set_writable(const struct loaded_elf *elf, const ElfW(Phdr) *segment, bool is_writable);
