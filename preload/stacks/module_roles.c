#include "preload/stacks/module_roles.h"

#include <limits.h>
#include <stdio.h>

#include "preload/ompi/symbol_names.h"

static bool is_component(const struct loaded_elf *library, const char *path)
{
    const char *file = basename(path);
    char symbol[NAME_MAX + sizeof COMPONENT_SYMBOL_FORMAT];

    if (strncmp(file, COMPONENT_FILE_PREFIX, strlen(COMPONENT_FILE_PREFIX)) != 0)
        return false;
    snprintf(symbol, sizeof symbol, COMPONENT_SYMBOL_FORMAT, (int)strcspn(file, "."), file);
    return elf_exported_symbol(library, symbol);
}

enum module_role library_role(const struct loaded_elf *library, const char *path)
{
    for (const struct library_marker *marker = library_markers; marker->function; marker++) {
        if (elf_exported_function(library, marker->function))
            return marker->role;
    }
    return is_component(library, path) ? MODULE_MPI : MODULE_LIBRARY;
}

bool library_is_needed_by(const struct loaded_elf *library, const struct loaded_elf *user)
{
    uintptr_t name = elf_number(library, DT_SONAME);

    for (const ElfW(Dyn) *entry = user->dynamic; name && entry && entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strcmp((const char *)elf_table(user, DT_STRTAB) + entry->d_un.d_val,
                   (const char *)elf_table(library, DT_STRTAB) + name) == 0)
            return true;
    }
    return false;
}

struct use_search {
    const char *names;
    const struct loaded_elf *provider;
    bool is_found;
};

static void check_use(void **place, const ElfW(Sym) *symbol, void *context)
{
    struct use_search *search = context;

    (void)place;
    if (!search->is_found && symbol->st_shndx == SHN_UNDEF &&
        ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL)
        search->is_found = elf_exported_symbol(search->provider, search->names + symbol->st_name);
}

bool library_uses(const struct loaded_elf *library, const struct loaded_elf *provider)
{
    struct use_search search = {elf_table(library, DT_STRTAB), provider};

    elf_visit_relocations(library, check_use, &search);
    return search.is_found;
}
