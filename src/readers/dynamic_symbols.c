#include "src/readers/dynamic_symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <unistd.h>

void visit_dynamic_symbols(const char *path, symbol_visitor *visit, void *context)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_version(EV_CURRENT) ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
    GElf_Shdr header;
    GElf_Sym symbol;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name)
                visit(name, symbol.st_shndx != SHN_UNDEF, context);
        }
    }
    elf_end(elf);
    if (file >= 0)
        close(file);
}

struct symbol_search {
    const char *name;
    bool must_define;
    bool is_found;
};

static void note_match(const char *name, bool is_defined, void *context)
{
    struct symbol_search *search = context;

    search->is_found |= (is_defined || !search->must_define) && g_str_equal(name, search->name);
}

bool file_has_symbol(const char *path, const char *name, bool must_define)
{
    struct symbol_search search = {name, must_define, false};

    visit_dynamic_symbols(path, note_match, &search);
    return search.is_found;
}
