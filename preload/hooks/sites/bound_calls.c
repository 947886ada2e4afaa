#include "preload/hooks/sites/bound_calls.h"

#include <valgrind/valgrind.h>

#include "preload/base/ledger_writer.h"
#include "preload/base/word_table.h"
#include "preload/loader/direct_calls.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/ompi/symbol_names.h"
#include "preload/stacks/modules.h"

enum {
    LONGEST_CALL = 8
};

/* A function of the library that the shim has a hook for. */
struct hooked {
    struct word_entry real;
    const void *hook;
    const unsigned char *jump; /* to the hook, from near the library; NULL until a call needs it */
};

struct library {
    const struct module *module;
    struct word_table hooked;
    unsigned char *free_jump;
};

static void note_own_function(void **place, const ElfW(Sym) *symbol, void *found)
{
    (void)place;
    *(bool *)found |= ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

/* Whether the module asks the loader for any function that it has itself. */
static bool looks_up_own_functions(const struct module *module)
{
    bool found = false;

    elf_visit_relocations(&module->elf, note_own_function, &found);
    return found;
}

static struct hooked *hooked_at(const struct library *library, const char *real)
{
    return word_table_find(&library->hooked, (uintptr_t)real);
}

static void list_hooked(struct library *library)
{
    for (const struct hook *hook = NULL; (hook = hooks_next(hook));) {
        if (!module_contains(library->module, hook->original) || hooked_at(library, hook->original))
            continue;
        struct hooked *hooked =
            word_table_get(&library->hooked, (uintptr_t)hook->original, sizeof *hooked);
        hooked->hook = hook->function;
    }
}

static bool redirect(struct library *library, const unsigned char *instruction,
                     struct hooked *hooked)
{
    if (!hooked->jump) {
        if (!library->free_jump || !far_jump_write(library->free_jump, hooked->hook))
            return false;
        hooked->jump = library->free_jump;
        library->free_jump += FAR_JUMP_SIZE;
    }
    return direct_call_retarget(instruction, hooked->jump);
}

static bool redirect_all(struct library *library)
{
    const unsigned char *code = library->module->code;
    size_t size = library->module->code_size;
    bool has_all = true;

    library->free_jump = far_jumps_reserve(code, library->hooked.count * FAR_JUMP_SIZE);
    for (size_t at = 0; at + LONGEST_CALL <= size; at++) {
        const char *target = direct_call_target(code + at);
        struct hooked *hooked =
            module_contains(library->module, target) ? hooked_at(library, target) : NULL;
        if (hooked)
            has_all &= redirect(library, code + at, hooked);
    }
    VALGRIND_DISCARD_TRANSLATIONS(code, size);
    return has_all;
}

/* A function that nothing calls any more has been inlined into all its callers. */
static void note_inlined_sites(const struct library *library)
{
    for (const struct site_function *row = site_functions; row->name; row++) {
        const struct hooked *hooked = hooked_at(library, symbol_next_in_mpi(row->name));
        if (hooked && !hooked->jump)
            ledger.header->inlined_sites |= 1U << row->site;
    }
}

static void treat(const struct module *module)
{
    struct library library = {module};

    if (looks_up_own_functions(module))
        return;
    list_hooked(&library);
    if (library.hooked.count == 0)
        return;
    ledger.header->flags |= redirect_all(&library) ? LEDGER_BOUND_CALLS : LEDGER_HOOKS_BYPASSED;
    note_inlined_sites(&library);
    word_table_clear(&library.hooked, sizeof(struct hooked));
}

void bound_calls_redirect(void)
{
    for (const struct module *module = NULL; (module = modules_next(module));) {
        if (module->is_loaded && module->role == MODULE_MPI && !module_contains(module, &ledger))
            treat(module);
    }
}
