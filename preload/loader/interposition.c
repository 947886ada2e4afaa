#include "preload/loader/interposition.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "preload/base/state.h"
#include "preload/base/warn.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker defines these */
extern struct hook __start_hooks[] __attribute__((weak, visibility("hidden")));
extern struct hook __stop_hooks[] __attribute__((weak, visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

#define EACH_HOOK(hook) for (struct hook *hook = __start_hooks; hook < __stop_hooks; hook++)

enum {
    FILTER_BITS = 8192
};

/* One catch-up with the loader. */
struct round {
    const char *mpi_marker;
    unsigned long long loads;
    unsigned first_new; /* in the loader's list, to whose end it adds modules */
    bool has_found_mpi;
    bool has_replaced;
    /* By address_bit of the functions that were replaced in this round. Most others are passed over
     * without a search among the hooks. */
    unsigned char replaced[FILTER_BITS / NBBY];
};

typedef void module_visitor(const struct loaded_elf *elf, void *context);

struct module_walk {
    module_visitor *visit;
    void *context;
    unsigned first;
    unsigned count;
};

static bool has_seen_mpi;
static bool has_failed;

static int step(struct dl_phdr_info *info, size_t size, void *context)
{
    struct module_walk *walk = context;

    (void)size;
    if (walk->count++ >= walk->first && walk->visit) {
        struct loaded_elf elf = elf_from(info);
        walk->visit(&elf, walk->context);
    }
    return 0;
}

/* The program is number 0. Returns how many modules there are. */
static unsigned visit_modules(unsigned first, module_visitor *visit, void *context)
{
    struct module_walk walk = {visit, context, first};

    dl_iterate_phdr(step, &walk);
    return walk.count;
}

static bool set_writable(const struct loaded_elf *elf, const ElfW(Phdr) *segment, bool is_writable)
{
    if (elf_set_writable(elf, segment, is_writable))
        return true;
    if (!has_failed)
        shim_warn("cannot hook Open MPI's functions: %s", strerror(errno));
    has_failed = true;
    return false;
}

static void look_for_symbol(const struct loaded_elf *elf, void *context)
{
    const struct hook **wanted = context;

    if (*wanted && elf_segment_at(elf, PT_LOAD, (*wanted)->symbol) &&
        elf_exported_function(elf, (*wanted)->name) == (*wanted)->symbol &&
        elf->bias + (*wanted)->symbol->st_value == (uintptr_t)(*wanted)->function)
        *wanted = NULL;
}

/* A hook serves one library at a time. That library may since have been unloaded. */
static bool is_in_use(const struct hook *hook)
{
    if (!hook->symbol)
        return false;
    visit_modules(1, look_for_symbol, &hook);
    return hook == NULL;
}

static bool is_new_mpi(const struct loaded_elf *elf, const struct round *round)
{
    if (!elf_exported_function(elf, round->mpi_marker))
        return false;
    EACH_HOOK (hook) {
        if (hook->is_mpi_function && is_in_use(hook))
            return false;
    }
    return true;
}

static void look_for_mpi(const struct loaded_elf *elf, void *context)
{
    struct round *round = context;

    round->has_found_mpi |= is_new_mpi(elf, round);
}

static size_t address_bit(const void *function)
{
    return (uintptr_t)function / 16 % FILTER_BITS;
}

static void replace_symbols(const struct loaded_elf *elf, void *context)
{
    struct round *round = context;
    const ElfW(Phdr) *segment = elf_segment_at(elf, PT_LOAD, elf_table(elf, DT_SYMTAB));
    bool is_mpi = is_new_mpi(elf, round);
    bool is_writable = false;

    EACH_HOOK (hook) {
        ElfW(Sym) *symbol =
            is_mpi || !hook->is_mpi_function ? elf_exported_function(elf, hook->name) : NULL;
        if (!symbol || is_in_use(hook))
            continue;
        if (!is_writable && !(is_writable = set_writable(elf, segment, true)))
            return;
        hook->symbol = symbol;
        hook->loads = round->loads;
        hook->original = (void *)(elf->bias + symbol->st_value);
        if (hook->real)
            *hook->real = hook->original;
        round->has_replaced = true;
        setbit(round->replaced, address_bit(hook->original));
        __atomic_store_n(&symbol->st_value, (uintptr_t)hook->function - elf->bias,
                         __ATOMIC_RELEASE);
    }
    if (is_writable)
        set_writable(elf, segment, false);
}

struct rebinding {
    const struct round *round;
    const struct loaded_elf *elf;
    const ElfW(Phdr) *opened; /* the RELRO segment, once it has been made writable */
};

static void rebind(void **place, const ElfW(Sym) *symbol, void *context)
{
    struct rebinding *rebinding = context;
    const struct loaded_elf *elf = rebinding->elf;
    unsigned type = ELF64_ST_TYPE(symbol->st_info);

    if ((type != STT_FUNC && type != STT_NOTYPE) ||
        isclr(rebinding->round->replaced, address_bit(*place)))
        return;
    const struct hook *hook = __start_hooks;
    while (hook < __stop_hooks &&
           (hook->original != *place || hook->loads != rebinding->round->loads))
        hook++;
    if (hook == __stop_hooks || !(elf_segment_at(elf, PT_LOAD, place)->p_flags & PF_W))
        return;
    const ElfW(Phdr) *relro = elf_segment_at(elf, PT_GNU_RELRO, place);
    if (relro && !rebinding->opened) {
        if (!set_writable(elf, relro, true))
            return;
        rebinding->opened = relro;
    }
    *place = hook->function;
}

static void rebind_references(const struct loaded_elf *elf, void *round)
{
    struct rebinding rebinding = {round, elf};

    elf_visit_relocations(elf, rebind, &rebinding);
    if (rebinding.opened)
        set_writable(elf, rebinding.opened, false);
}

/* This runs inside dl_iterate_phdr, whose lock keeps other threads out and the list unchanged. */
static int catch_up(struct dl_phdr_info *info, size_t size, void *context)
{
    static unsigned long long known_loads;
    struct round *round = context;
    unsigned long long new_loads = info->dlpi_adds - known_loads;

    (void)size;
    if (new_loads == 0)
        return 1;
    known_loads = round->loads = info->dlpi_adds;
    unsigned count = visit_modules(0, NULL, NULL);
    round->first_new = count - (unsigned)MIN(new_loads, count);
    /* The program's own functions are never replaced: it calls them directly. */
    visit_modules(MAX(round->first_new, 1), look_for_mpi, round);
    if (round->has_found_mpi) {
        has_seen_mpi = true;
        round->first_new = 0; /* PMIx, for one, may have been loaded earlier */
    }
    if (has_seen_mpi)
        visit_modules(MAX(round->first_new, 1), replace_symbols, round);
    if (round->has_replaced)
        visit_modules(round->first_new, rebind_references, round);
    return 1;
}

bool interposition_catch_up(const char *mpi_marker)
{
    struct round round = {mpi_marker};

    dl_iterate_phdr(catch_up, &round);
    return round.has_found_mpi;
}

bool interposition_is_complete(void)
{
    return !has_failed;
}

const struct hook *hooks_next(const struct hook *previous)
{
    const struct hook *hook = previous ? previous + 1 : __start_hooks;

    return hook < __stop_hooks ? hook : NULL;
}

void *without_hook(void *address)
{
    EACH_HOOK (hook) {
        if (hook->function == address && hook->real)
            return hook->original;
    }
    return address;
}
