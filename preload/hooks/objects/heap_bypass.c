#include "preload/hooks/objects/heap_bypass.h"

#include <string.h>

#include "preload/loader/symbols.h"
#include "preload/ompi/symbol_names.h"
#include "preload/stacks/modules.h"

static struct {
    const char *name;
    void *real;
    void *found; /* what a lookup from the program gives */
} functions[] = {{"malloc"}, {"calloc"}, {"realloc"}, {"free"}};
static bool is_on;

/* Returns what the slot is to hold, or NULL if it stays as it is. */
static void *new_target(const struct module *module, void *target, size_t index)
{
    bool is_lazy = module->role == MODULE_PROGRAM && module_contains(module, target);

    if (!is_on)
        return target == functions[index].real ? functions[index].found : NULL;
    return address_is_in_shim(is_lazy ? functions[index].found : target) ? functions[index].real
                                                                         : NULL;
}

/* Only the slots for calls are changed, so that each function keeps one address in the whole job. A
 * symbol with a value is that address. A library's unresolved slot may not lead to the shim. */
static void rebind(const struct module *module, const ElfW(Rela) *relocation)
{
    const struct loaded_elf *elf = &module->elf;
    const ElfW(Sym) *symbol =
        (const ElfW(Sym) *)elf_table(elf, DT_SYMTAB) + ELF64_R_SYM(relocation->r_info);
    void **slot = (void **)(elf->bias + relocation->r_offset);
    const ElfW(Phdr) *relro = elf_segment_at(elf, PT_GNU_RELRO, slot);

    for (size_t index = 0; !symbol->st_value && index < COUNT_OF(functions); index++) {
        void *target = new_target(module, *slot, index);
        if (!target ||
            strcmp((const char *)elf_table(elf, DT_STRTAB) + symbol->st_name,
                   functions[index].name) != 0 ||
            (relro && !elf_set_writable(elf, relro, true)))
            continue;
        __atomic_store_n(slot, target, __ATOMIC_RELAXED);
        if (relro)
            elf_set_writable(elf, relro, false);
    }
}

/* It runs as a callback of the loader, so that no library is unloaded meanwhile. */
static int rebind_module(struct dl_phdr_info *info, size_t size, void *context)
{
    struct loaded_elf elf = elf_from(info);
    const struct module *module = module_at(elf.dynamic);
    const ElfW(Rela) *relocations = elf_table(&elf, DT_JMPREL);

    (void)size;
    (void)context;
    if (!module || (module->role != MODULE_PROGRAM && module->role != MODULE_LIBRARY) ||
        memmem(elf_table(&elf, DT_STRTAB), elf_number(&elf, DT_STRSZ), OBJECT_SYSTEM_PREFIX,
               strlen(OBJECT_SYSTEM_PREFIX)))
        return 0;
    for (size_t index = 0; index < elf_number(&elf, DT_PLTRELSZ) / sizeof *relocations; index++)
        rebind(module, &relocations[index]);
    return 0;
}

void heap_bypass_start(void)
{
    if (shim.notes_block_sizes || shim.under_valgrind || shim.under_sanitizer)
        return;
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        functions[index].real = symbol_next(functions[index].name);
        functions[index].found = symbol_variable(functions[index].name);
    }
    is_on = true;
    dl_iterate_phdr(rebind_module, NULL);
}

void heap_bypass_end(void)
{
    if (__atomic_exchange_n(&is_on, false, __ATOMIC_RELAXED))
        dl_iterate_phdr(rebind_module, NULL);
}
