#include "src/readers/debug_index.h"

#include <dwarf.h>
#include <stdbool.h>

#include "reports/support/text.h"
#include "src/readers/range_index.h"

struct DebugIndex {
    Dwfl_Module *module;
    RangeIndex *units;
    Dwarf_Addr bias;
    GHashTable *scopes; /* a RangeIndex for each unit */
    GPtrArray *all_scopes;
    RangeIndex *symbols;
};

Dwfl_Module *debug_module_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    static GPtrArray *sessions;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    sessions = sessions ?: g_ptr_array_new();
    g_ptr_array_add(sessions, session);
    return module;
}

const char *debug_source_path(const char *file, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

    if (!file || (!g_path_is_absolute(file) && !(folder && g_path_is_absolute(folder))))
        return text_of(file);
    g_autofree char *path = g_canonicalize_filename(file, g_path_is_absolute(file) ? "/" : folder);
    return text_of(path);
}

DebugIndex *debug_index_new(Dwfl_Module *module)
{
    return g_memdup(&(DebugIndex){module, .scopes = g_hash_table_new(NULL, NULL),
                                  .all_scopes = g_ptr_array_new()},
                    sizeof(DebugIndex));
}

/* The linker leaves the ranges of the code that it has discarded at address 0. */
static void add_ranges(RangeIndex *ranges, Dwarf_Die *die, int priority, const void *value)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start > 0)
            range_index_add(ranges, start, end, priority, value);
    }
}

/* libdw's own index needs .debug_aranges, which Clang does not write by default. */
Dwarf_Die *debug_index_unit(DebugIndex *index, Dwarf_Addr address, Dwarf_Addr *bias)
{
    if (!index->units) {
        index->units = range_index_new();
        for (Dwarf_Die *unit = NULL;
             (unit = dwfl_module_nextcu(index->module, unit, &index->bias));)
            add_ranges(index->units, unit, 0, unit);
    }
    *bias = index->bias;
    return (Dwarf_Die *)range_index_find(index->units, address - index->bias);
}

/* A scope that is still to be searched for scopes inside it. */
struct parent {
    Dwarf_Die die;
    const struct scope *scope;
    int depth;
};

static void add_children(const DebugIndex *index, RangeIndex *ranges, struct parent parent,
                         GArray *to_search)
{
    struct parent child = {.depth = parent.depth + 1};

    for (int status = dwarf_child(&parent.die, &child.die); status == 0;
         status = dwarf_siblingof(&child.die, &child.die)) {
        int tag = dwarf_tag(&child.die);
        bool is_inlined = tag == DW_TAG_inlined_subroutine;
        child.scope = parent.scope;
        if ((is_inlined || tag == DW_TAG_subprogram) &&
            (dwarf_hasattr(&child.die, DW_AT_low_pc) || dwarf_hasattr(&child.die, DW_AT_ranges))) {
            struct scope scope = {child.die, is_inlined ? parent.scope : NULL};
            child.scope = g_memdup(&scope, sizeof scope);
            g_ptr_array_add(index->all_scopes, (void *)child.scope);
            add_ranges(ranges, &child.die, child.depth, child.scope);
        }
        if (dwarf_haschildren(&child.die) > 0)
            g_array_append_val(to_search, child);
    }
}

const struct scope *debug_index_scope(const DebugIndex *index, Dwarf_Die *unit, Dwarf_Addr address)
{
    RangeIndex *ranges = g_hash_table_lookup(index->scopes, unit);

    if (!ranges) {
        g_autoptr(GArray) to_search = g_array_new(false, false, sizeof(struct parent));
        g_hash_table_insert(index->scopes, unit, ranges = range_index_new());
        add_children(index, ranges, (struct parent){*unit}, to_search);
        for (guint next = 0; next < to_search->len; next++)
            add_children(index, ranges, g_array_index(to_search, struct parent, next), to_search);
    }
    return range_index_find(ranges, address);
}

static void add_symbols(const DebugIndex *index)
{
    for (int number = 1; number < dwfl_module_getsymtab(index->module); number++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(index->module, number, &symbol, &start, NULL, NULL, NULL);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        /* Of a function's several names, a global one is preferred, and then a weak one. */
        int binding = GELF_ST_BIND(symbol.st_info);
        range_index_add(index->symbols, start, start + symbol.st_size,
                        binding == STB_GLOBAL ? 2 : binding == STB_WEAK, name);
    }
}

const char *debug_index_symbol(DebugIndex *index, Dwarf_Addr address)
{
    if (!index->symbols) {
        index->symbols = range_index_new();
        add_symbols(index);
    }
    return range_index_find(index->symbols, address);
}
