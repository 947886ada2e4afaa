#include "preload/faults/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "common/probe_format.h"
#include "inject/decide.h"
#include "inject/variables.h"
#include "preload/base/debugger.h"
#include "preload/base/processor.h"
#include "preload/base/state.h"
#include "preload/base/traps.h"
#include "preload/stacks/module_roles.h"

enum {
    MAX_MODULES = 4096,
    POLL_US = 1000,
    MOST_POLLS = 120000,
};

struct breakpoint {
    unsigned char original;
    bool is_set;
};

/* Entries are only appended, so that a trap can search them at any moment. */
static struct probed_module {
    uintptr_t bias;
    uint64_t name; /* of its file of probes */
    bool is_loaded;
    bool was_seen; /* in the present round of catching up */
    size_t count;
    struct probe *probes; /* shared with the command and the other ranks */
    struct breakpoint *breakpoints;
} modules[MAX_MODULES];
static unsigned module_count;
static char folder[PATH_MAX];
static bool takes_mpi;

/* Returns whether there is a probe at the address. Several lines may share one. */
static bool remove_probe(const void *address, bool has_run)
{
    bool is_found = false;

    for (unsigned number = 0; number < __atomic_load_n(&module_count, __ATOMIC_ACQUIRE); number++) {
        const struct probed_module *module = &modules[number];
        for (size_t index = 0; module->is_loaded && index < module->count; index++) {
            struct breakpoint *breakpoint = &module->breakpoints[index];
            if (module->bias + module->probes[index].offset != (uintptr_t)address)
                continue;
            is_found |=
                breakpoint->is_set || *(const unsigned char *)address != BREAKPOINT_INSTRUCTION;
            if (breakpoint->is_set)
                code_patch(address, &breakpoint->original, 1);
            breakpoint->is_set = false;
            if (has_run)
                module->probes[index].has_run = true;
        }
    }
    return is_found;
}

void probe_lift(const void *address)
{
    remove_probe(address, false);
}

void probe_pass(const void *address)
{
    remove_probe(address, true);
}

static bool on_trap(const siginfo_t *info, ucontext_t *context)
{
    const unsigned char *trapped = processor_registers(context).instruction - BREAKPOINT_SIZE;

    if (info->si_code != SI_KERNEL || !remove_probe(trapped, true))
        return false;
    processor_resume_at(context, trapped);
    return true;
}

static void give_up(const char *obstacle)
{
    char path[2 * PATH_MAX];

    snprintf(path, sizeof path, "%s/" PROBE_OBSTACLE_FILE, folder);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 && write(file, obstacle, strlen(obstacle)) >= 0)
        close(file);
    folder[0] = '\0';
}

void probes_start(void)
{
    const char *given = variable_value(VARIABLE_PROBES);

    snprintf(folder, sizeof folder, "%s", given ? given : "");
    if (!*folder || !PROCESSOR_CAN_STEP || RUNNING_ON_VALGRIND || debugger_is_attached())
        return;
    traps_take_over();
    traps_subscribe(TRAP_PROBES, on_trap);
}

/* Returns the descriptor of the module's file of probes, or -1. */
static int open_probes(const char *module_path, uint64_t name)
{
    char path[2 * PATH_MAX];
    char request[2 * PATH_MAX];
    int file = -1;

    snprintf(path, sizeof path, "%s/%016llx", folder, (unsigned long long)name);
    snprintf(request, sizeof request, "%s/" PROBE_REQUEST_FOLDER "/%s", folder, basename(path));
    for (int poll = 0; poll < MOST_POLLS && (file = open(path, O_RDWR | O_CLOEXEC)) < 0; poll++) {
        if (symlink(module_path, request) != 0 && errno != EEXIST)
            break;
        usleep(POLL_US);
    }
    return file;
}

static bool set_probes(struct probed_module *module, int file)
{
    struct stat status;
    bool is_set = fstat(file, &status) == 0;
    size_t count = is_set ? (size_t)status.st_size / sizeof(struct probe) : 0;

    if (count == 0)
        return is_set;
    module->probes =
        mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    module->breakpoints = mmap(NULL, count * sizeof(struct breakpoint), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (module->probes == MAP_FAILED || module->breakpoints == MAP_FAILED)
        return false;
    for (size_t index = 0; index < count; index++)
        module->breakpoints[index] = (struct breakpoint){
            *(const unsigned char *)(module->bias + module->probes[index].offset),
            !module->probes[index].has_run};
    __atomic_store_n(&module->count, count, __ATOMIC_RELEASE);
    for (size_t index = 0; index < count && is_set; index++) {
        if (module->breakpoints[index].is_set)
            is_set = code_patch((const void *)(module->bias + module->probes[index].offset),
                                &(unsigned char){BREAKPOINT_INSTRUCTION}, 1);
    }
    return is_set;
}

/* A program that is rebuilt during the run must not get the old one's addresses. */
static uint64_t name_for(const char *path)
{
    struct stat status = {0};

    stat(path, &status);
    uint64_t name = mix_bits((uint64_t)status.st_mtim.tv_sec) + (uint64_t)status.st_mtim.tv_nsec +
                    (uint64_t)status.st_size;
    for (; *path; path++)
        name = mix_bits(name + (unsigned char)*path);
    return name;
}

static int note_module(struct dl_phdr_info *info, size_t size, void *context)
{
    struct loaded_elf elf = elf_from(info);
    char path[PATH_MAX];

    (void)size;
    (void)context;
    for (unsigned index = 0; index < module_count; index++) {
        if (modules[index].is_loaded && modules[index].bias == elf.bias)
            return !(modules[index].was_seen = true);
    }
    if (!*folder || module_count == MAX_MODULES || elf_segment_at(&elf, PT_LOAD, modules) ||
        elf_exported_function(&elf, "gnu_get_libc_version") ||
        (!takes_mpi && library_role(&elf, info->dlpi_name) == MODULE_MPI) ||
        !realpath(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", path))
        return 0;
    struct probed_module *module = &modules[module_count];
    *module = (struct probed_module){elf.bias, name_for(path), true, true};
    __atomic_add_fetch(&module_count, 1, __ATOMIC_RELEASE);
    int file = open_probes(path, module->name);
    if (file < 0 || !set_probes(module, file))
        give_up(file < 0 ? "they got no answer from commfault through its output folder"
                         : "this system does not let a process set breakpoints in itself");
    if (file >= 0)
        close(file);
    return 0;
}

/* It runs as a callback of the loader, whose lock keeps other threads out. */
static int catch_up(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)info;
    (void)size;
    (void)context;
    for (unsigned index = 0; index < module_count; index++)
        modules[index].was_seen = false;
    dl_iterate_phdr(note_module, NULL);
    for (unsigned index = 0; index < module_count; index++)
        modules[index].is_loaded &= modules[index].was_seen;
    return 1;
}

void probes_catch_up(bool includes_mpi)
{
    int error = errno;

    takes_mpi |= includes_mpi;
    if (*folder && !traps_are_taken_over())
        give_up("that needs an x86-64 processor, and neither Valgrind nor a debugger");
    if (*folder)
        dl_iterate_phdr(catch_up, NULL);
    errno = error;
}
