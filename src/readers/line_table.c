#include "src/readers/line_table.h"

#include <dwarf.h>

#include "src/readers/debug_index.h"

struct opened {
    Dwfl_Module *dwarf; /* NULL if the file cannot be read */
    DebugIndex *index;
    GHashTable *sources; /* by base name; NULL until it is needed */
};

static struct opened *open_once(const char *path)
{
    static GHashTable *modules;

    if (!modules)
        modules = g_hash_table_new(NULL, NULL);
    struct opened *module = g_hash_table_lookup(modules, intern(path));
    if (!module) {
        module = g_new0(struct opened, 1);
        module->dwarf = debug_module_open(path);
        module->index = module->dwarf ? debug_index_new(module->dwarf) : NULL;
        g_hash_table_insert(modules, (char *)intern(path), module);
    }
    return module;
}

#define EACH_UNIT(unit, module, bias)                                                              \
    for (Dwarf_Die *unit = NULL;                                                                   \
         (module)->dwarf && (unit = dwfl_module_nextcu((module)->dwarf, unit, bias));)

const char *module_source_named(const char *path, const char *name)
{
    struct opened *module = open_once(path);
    Dwarf_Addr bias;

    if (!module->sources) {
        module->sources = g_hash_table_new(NULL, NULL);
        EACH_UNIT(unit, module, &bias)
        {
            const char *file = debug_source_path(dwarf_diename(unit), unit);
            g_hash_table_insert(module->sources, (char *)intern(base_name(file)), (char *)file);
        }
    }
    return g_hash_table_lookup(module->sources, intern(name));
}

/* Maps the names of the unit's files to what `choose` makes of them. */
static GHashTable *chosen_files(Dwarf_Die *unit, const void *(*choose)(const char *, void *),
                                void *context)
{
    GHashTable *chosen = g_hash_table_new(g_str_hash, g_str_equal);
    Dwarf_Files *files;
    size_t count = 0;

    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t index = 0; index < count; index++) {
        const char *name = dwarf_filesrc(files, index, NULL, NULL);
        const void *choice = name ? choose(debug_source_path(name, unit), context) : NULL;
        if (choice)
            g_hash_table_insert(chosen, (char *)name, (void *)choice);
    }
    return chosen;
}

static void add_row(GArray *statements, const struct opened *module, Dwarf_Die *unit,
                    Dwarf_Line *row, const void *file, Dwarf_Addr bias)
{
    Dwarf_Addr address = 0;
    bool begins_statement = false;
    bool ends_sequence = true;
    int line = 0;

    dwarf_lineaddr(row, &address);
    dwarf_lineno(row, &line);
    dwarf_linebeginstatement(row, &begins_statement);
    dwarf_lineendsequence(row, &ends_sequence);
    /* The rows of code that the linker has discarded are in no function. */
    const struct scope *scope =
        begins_statement && !ends_sequence ? debug_index_scope(module->index, unit, address) : NULL;
    if (!scope)
        return;
    Dwarf_Die die = scope->die;
    g_array_append_val(
        statements, ((struct statement){file, line, address + bias, text_of(dwarf_diename(&die))}));
}

GArray *module_statements(const char *path, const void *(*choose)(const char *file, void *context),
                          void *context)
{
    const struct opened *module = open_once(path);
    GArray *statements = g_array_new(false, false, sizeof(struct statement));
    Dwarf_Addr bias;

    EACH_UNIT(unit, module, &bias)
    {
        g_autoptr(GHashTable) files = chosen_files(unit, choose, context);
        Dwarf_Lines *rows;
        size_t count = 0;
        if (g_hash_table_size(files) > 0)
            dwarf_getsrclines(unit, &rows, &count);
        for (size_t index = 0; index < count; index++) {
            Dwarf_Line *row = dwarf_onesrcline(rows, index);
            const void *file = g_hash_table_lookup(files, dwarf_linesrc(row, NULL, NULL) ?: "");
            if (file)
                add_row(statements, module, unit, row, file, bias);
        }
    }
    return statements;
}
