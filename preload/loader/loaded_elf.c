#include "preload/loader/loaded_elf.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct loaded_elf elf_from(const struct dl_phdr_info *info)
{
    struct loaded_elf elf = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};

    for (unsigned index = 0; index < elf.segment_count; index++) {
        if (elf.segments[index].p_type == PT_DYNAMIC)
            elf.dynamic = (const void *)(elf.bias + elf.segments[index].p_vaddr);
    }
    return elf;
}

uintptr_t elf_number(const struct loaded_elf *elf, int64_t tag)
{
    for (const ElfW(Dyn) *entry = elf->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

const void *elf_table(const struct loaded_elf *elf, int64_t tag)
{
    uintptr_t address = elf_number(elf, tag);

    /* The loader relocates the entries, but not where the section is read-only, as in the vDSO. */
    return (const void *)(address && address < elf->bias ? address + elf->bias : address);
}

const ElfW(Phdr) *elf_segment_at(const struct loaded_elf *elf, uint32_t type, const void *address)
{
    for (unsigned index = 0; index < elf->segment_count; index++) {
        const ElfW(Phdr) *segment = &elf->segments[index];
        if (segment->p_type == type &&
            (uintptr_t)address - elf->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static ElfW(Sym) *symbol_at(const struct loaded_elf *elf, uint32_t index, const char *name)
{
    ElfW(Sym) *symbol = (ElfW(Sym) *)elf_table(elf, DT_SYMTAB) + index;
    const char *names = elf_table(elf, DT_STRTAB);

    return symbol->st_shndx != SHN_UNDEF && strcmp(names + symbol->st_name, name) == 0 ? symbol
                                                                                       : NULL;
}

static ElfW(Sym) *search_gnu_hash(const struct loaded_elf *elf, const void *table, const char *name)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_size, filter_shift;
        ElfW(Addr) filter[];
    } *header = table;
    const uint32_t *buckets = (const uint32_t *)(header->filter + header->filter_size);
    const uint32_t *hashes = buckets + header->bucket_count; /* the low bit ends a chain */
    uint32_t hash = 5381;

    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = buckets[hash % header->bucket_count]; index; index++) {
        uint32_t other = hashes[index - header->first_symbol];
        ElfW(Sym) *symbol = (other | 1) == (hash | 1) ? symbol_at(elf, index, name) : NULL;
        if (symbol || other & 1)
            return symbol;
    }
    return NULL;
}

static ElfW(Sym) *search_sysv_hash(const struct loaded_elf *elf, const uint32_t *table,
                                   const char *name)
{
    const uint32_t *buckets = table + 2;
    const uint32_t *chains = buckets + table[0];
    ElfW(Sym) *symbol = NULL;
    uint32_t hash = 0;

    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    for (uint32_t index = buckets[hash % table[0]]; index && !symbol; index = chains[index])
        symbol = symbol_at(elf, index, name);
    return symbol;
}

ElfW(Sym) *elf_exported_symbol(const struct loaded_elf *elf, const char *name)
{
    const void *table = elf_table(elf, DT_GNU_HASH);

    if (table)
        return search_gnu_hash(elf, table, name);
    table = elf_table(elf, DT_HASH);
    return table ? search_sysv_hash(elf, table, name) : NULL;
}

ElfW(Sym) *elf_exported_function(const struct loaded_elf *elf, const char *name)
{
    ElfW(Sym) *symbol = elf_exported_symbol(elf, name);

    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? symbol : NULL;
}

void elf_visit_relocations(const struct loaded_elf *elf, relocation_visitor *visit, void *context)
{
    static const int64_t tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = elf_table(elf, DT_SYMTAB);

    for (size_t table = 0; table < sizeof tags / sizeof *tags; table++) {
        const ElfW(Rela) *relocations = elf_table(elf, tags[table][0]);
        size_t count = relocations ? elf_number(elf, tags[table][1]) / sizeof *relocations : 0;
        for (size_t index = 0; index < count; index++) {
            size_t symbol = ELF64_R_SYM(relocations[index].r_info);
            if (symbol)
                visit((void **)(elf->bias + relocations[index].r_offset), &symbols[symbol],
                      context);
        }
    }
}

bool elf_set_writable(const struct loaded_elf *elf, const ElfW(Phdr) *segment, bool is_writable)
{
    uintptr_t page_mask = -getauxval(AT_PAGESZ);
    uintptr_t start = (elf->bias + segment->p_vaddr) & page_mask;
    uintptr_t end = elf->bias + segment->p_vaddr + segment->p_memsz;
    bool is_relro = segment->p_type == PT_GNU_RELRO;

    if (segment->p_flags & PF_W && !is_relro)
        return true;
    /* The loader leaves the last page of RELRO writable if other data shares it. */
    return mprotect((void *)start, (is_relro ? end & page_mask : end) - start,
                    PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
                        (is_writable ? PROT_WRITE : 0)) == 0;
}
