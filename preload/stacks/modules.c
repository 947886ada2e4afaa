#include "preload/stacks/modules.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "preload/base/arena.h"
#include "preload/base/ledger_writer.h"
#include "preload/stacks/module_roles.h"

enum {
    MAX_MODULES = 8192
};

static struct module modules[MAX_MODULES];
static unsigned module_count;

static void find_build_id(struct module *module, const char *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = at + sizeof *note + roundup(note->n_namesz, 4);
        if (note->n_type == NT_GNU_BUILD_ID && content + note->n_descsz <= size) {
            module->build_id = notes + content;
            module->build_id_length = note->n_descsz;
        }
        at = content + roundup(note->n_descsz, 4);
    }
}

static void describe(struct module *module, const struct dl_phdr_info *info)
{
    module->start = UINTPTR_MAX;
    for (unsigned index = 0; index < info->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[index];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            module->start = MIN(module->start, start);
            module->end = MAX(module->end, start + segment->p_memsz);
            if (segment->p_flags & PF_X) {
                module->code = (const void *)start;
                module->code_size = segment->p_filesz;
            }
            if (segment->p_flags & PF_W) {
                module->data_start = (void *const *)roundup(start, sizeof(void *));
                module->data_end = (void *const *)(start + segment->p_memsz);
            }
        } else if (segment->p_type == PT_NOTE) {
            find_build_id(module, (const char *)start, segment->p_memsz);
        }
    }
    module->is_loader = info->dlpi_addr && info->dlpi_addr == getauxval(AT_BASE);
    const char *names = elf_table(&module->elf, DT_STRTAB);
    module->names_mpi =
        names && memmem(names, elf_number(&module->elf, DT_STRSZ), "MPI_", strlen("MPI_"));
    module->role = library_role(&module->elf, module->path);
    if (!*info->dlpi_name)
        module->role = MODULE_PROGRAM;
    else if (module_contains(module, &ledger))
        module->role = MODULE_MPI; /* a hook stands for the function that it replaces */
    else if (module->is_loader || module_contains(module, gnu_get_libc_version()))
        module->role = MODULE_SYSTEM;
}

static int note_module(struct dl_phdr_info *info, size_t size, void *context)
{
    const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
    struct module *module = modules;

    (void)size;
    (void)context;
    while (module < modules + module_count &&
           (module->elf.bias != info->dlpi_addr || strcmp(module->path, path) != 0))
        module++;
    if (module == modules + MAX_MODULES)
        return 0;
    if (module == modules + module_count) {
        size_t path_size = strlen(path) + 1;
        module->number = (uint16_t)++module_count;
        module->elf = elf_from(info);
        module->path = memcpy(arena_alloc(path_size), path, path_size);
        describe(module, info);
    }
    module->is_loaded = true;
    return 0;
}

struct module *modules_next(const struct module *previous)
{
    size_t index = previous ? previous->number : 0;

    return index < module_count ? &modules[index] : NULL;
}

static bool is_related_to_mpi(const struct module *library,
                              bool (*relation)(const struct loaded_elf *,
                                               const struct loaded_elf *))
{
    for (const struct module *other = modules; other < modules + module_count; other++) {
        if (other->is_loaded && other->role == MODULE_MPI && !module_contains(other, &ledger) &&
            relation(&library->elf, &other->elf))
            return true;
    }
    return false;
}

/* It runs as a callback of the loader, so that no library is unloaded meanwhile. */
static int refresh(struct dl_phdr_info *info, size_t size, void *context)
{
    unsigned known = module_count;

    (void)info;
    (void)size;
    (void)context;
    for (unsigned index = 0; index < module_count; index++)
        modules[index].is_loaded = false;
    dl_iterate_phdr(note_module, NULL);
    /* Components share some libraries of Open MPI's own. Those call Open MPI in turn, which other
     * libraries that it needs, such as hwloc, do not. */
    for (struct module *module = modules + known; module < modules + module_count; module++) {
        if (module->role == MODULE_LIBRARY && is_related_to_mpi(module, library_is_needed_by) &&
            is_related_to_mpi(module, library_uses))
            module->role = MODULE_MPI;
    }
    return 1;
}

void modules_refresh(void)
{
    dl_iterate_phdr(refresh, NULL);
}

struct module *module_at(const void *address)
{
    for (struct module *module = modules; module < modules + module_count; module++) {
        if (module->is_loaded && module_contains(module, address))
            return module;
    }
    return NULL;
}

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

struct module *module_of_code(const void *address)
{
    static unsigned long long known_loads;
    unsigned long long loads = 0;

    /* Open MPI unloads the components that it rejects, and others then take their addresses. */
    dl_iterate_phdr(read_load_count, &loads);
    if (loads != known_loads)
        modules_refresh();
    known_loads = loads;
    return module_at(address);
}

static void add_to_ledger(struct module *module)
{
    static char absolute[PATH_MAX];
    /* realpath may call malloc, in which the thread may just have crashed. */
    bool is_resolved = !this_thread.is_in_signal_handler && realpath(module->path, absolute);
    uint32_t path = ledger_add_text(is_resolved ? absolute : module->path);
    uint32_t slot = ledger_reserve();
    struct ledger_module *record = &ledger_record(slot)->module;

    record->role = (uint8_t)module->role;
    record->number = module->number;
    record->path = path;
    record->bias = module->elf.bias;
    if (module->build_id && module->build_id_length <= sizeof record->build_id) {
        record->build_id_length = (uint32_t)module->build_id_length;
        memcpy(record->build_id, module->build_id, module->build_id_length);
    }
    ledger_publish(slot, RECORD_MODULE);
    module->is_in_ledger = true;
}

void modules_add_all_to_ledger(void)
{
    modules_refresh();
    for (struct module *module = modules; module < modules + module_count; module++) {
        if (module->is_loaded && !module->is_in_ledger)
            add_to_ledger(module);
    }
}

uint64_t module_encode_frame(const void *address)
{
    struct module *module = module_of_code(address);

    if (!module)
        return 0;
    if (!module->is_in_ledger)
        add_to_ledger(module);
    module->is_in_stacks = true;
    return (uint64_t)module->number << LEDGER_MODULE_SHIFT |
           ((uintptr_t)address - module->elf.bias);
}
