#include "preload/stacks/function_names.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/base/word_table.h"

struct image {
    struct word_entry module;
    bool is_read;
    const char *bytes;
    size_t size;
};

static const struct image *image_of(const struct module *module)
{
    static struct word_table images;
    struct image *image = word_table_get(&images, module->number, sizeof *image);
    int file = image->is_read ? -1 : open(module->path, O_RDONLY | O_CLOEXEC);

    image->is_read = true;
    if (file >= 0) {
        size_t size = (size_t)lseek(file, 0, SEEK_END);
        image->bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
        image->size = image->bytes == MAP_FAILED ? 0 : size;
        close(file);
    }
    return image;
}

static const void *part_of(const struct image *image, size_t offset, size_t size)
{
    return offset < image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

static const char *search_table(const struct image *image, const ElfW(Shdr) *table,
                                const ElfW(Shdr) *strings, uintptr_t address)
{
    const ElfW(Sym) *symbols = part_of(image, table->sh_offset, table->sh_size);
    const char *names = part_of(image, strings->sh_offset, strings->sh_size);

    for (size_t index = 0; symbols && names && index < table->sh_size / sizeof *symbols; index++) {
        const ElfW(Sym) *symbol = &symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_name < strings->sh_size &&
            address - symbol->st_value < symbol->st_size)
            return names + symbol->st_name;
    }
    return NULL;
}

static const char *search_image(const struct image *image, uintptr_t address)
{
    const ElfW(Ehdr) *header = part_of(image, 0, sizeof *header);
    const ElfW(Shdr) *sections =
        header ? part_of(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    const char *name = NULL;

    for (unsigned index = 0; sections && !name && index < header->e_shnum; index++) {
        const ElfW(Shdr) *table = &sections[index];
        if ((table->sh_type == SHT_SYMTAB || table->sh_type == SHT_DYNSYM) &&
            table->sh_link < header->e_shnum)
            name = search_table(image, table, &sections[table->sh_link], address);
    }
    return name;
}

const char *function_name(const struct module *module, const void *return_address)
{
    static struct word_table names;
    struct {
        struct word_entry address;
        const char *name;
        bool is_searched;
    } *known = word_table_get(&names, (uintptr_t)return_address, sizeof *known);

    if (!known->is_searched)
        known->name =
            search_image(image_of(module), (uintptr_t)return_address - 1 - module->elf.bias);
    known->is_searched = true;
    return known->name;
}
