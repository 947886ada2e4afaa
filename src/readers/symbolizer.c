#include "src/readers/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "common/ompi_facts.h"
#include "src/readers/debug_index.h"
#include "src/readers/dynamic_symbols.h"
#include "src/readers/function_table.h"

struct Module {
    const char *path;
    enum origin origin;
    GBytes *build_id;
    bool is_opened;
    Dwfl_Module *dwarf; /* NULL when the file is gone or has changed */
    DebugIndex *index;
    GHashTable *exports; /* the names of the exported symbols, for Open MPI's modules only */
    GHashTable *frames;  /* by address */
};

static void note_export(const char *name, bool is_defined, void *exports)
{
    if (is_defined)
        g_hash_table_add(exports, g_strdup(name));
}

static void open_module(Module *module)
{
    const unsigned char *build_id = NULL;
    GElf_Addr unused;

    module->is_opened = true;
    if (!g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
        return;
    Dwfl_Module *dwarf = debug_module_open(module->path);
    int length = dwarf ? dwfl_module_build_id(dwarf, &build_id, &unused) : 0;
    g_autoptr(GBytes) found = g_bytes_new_static(build_id, (gsize)MAX(length, 0));
    if (!dwarf || !g_bytes_equal(found, module->build_id)) {
        g_printerr("commfault: %s has changed since the run; its frames have no names\n",
                   module->path);
        return;
    }
    module->dwarf = dwarf;
    module->index = debug_index_new(dwarf);
    if (module->origin == ORIGIN_MPI)
        visit_dynamic_symbols(module->path, note_export, module->exports);
}

Module *module_get(const char *path, const guint8 *build_id, size_t build_id_length,
                   enum origin origin)
{
    static GHashTable *modules;
    g_autofree char *digits = g_base64_encode(build_id, build_id_length);
    g_autofree char *key = g_strdup_printf("%d %s %s", origin, digits, path);

    if (!modules)
        modules = g_hash_table_new(g_str_hash, g_str_equal);
    Module *module = g_hash_table_lookup(modules, key);
    if (!module) {
        module = g_new(Module, 1);
        *module = (Module){.path = intern(path),
                           .origin = origin,
                           .build_id = g_bytes_new(build_id, build_id_length),
                           .exports = g_hash_table_new(g_str_hash, g_str_equal),
                           .frames = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(modules, g_steal_pointer(&key), module);
    }
    return module;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ has it, and no C header does */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static const char *readable_name(const char *name)
{
    g_autofree char *demangled =
        name && g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;

    /* MPI_X and PMPI_X are two names for one function, and the symbol table may give either. Always
     * use MPI_X, so that stacks and ids are stable. */
    if (name && g_str_has_prefix(name, "PMPI_"))
        return text_of(name + 1);
    return text_of(demangled ? demangled : name);
}

static void add_frame(GPtrArray *frames, const Module *module, const Frame *template,
                      const char *name)
{
    Frame *frame = entity_append_new(frames, &frame_schema);

    *frame = *template;
    frame->function = readable_name(name);
    frame->is_exported = name && g_hash_table_contains(module->exports, name);
    if (ompi_is_cxx_binding(frame->file))
        frame->origin = ORIGIN_BINDING;
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static const char *name_in(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

    return name && g_str_has_prefix(name, "_Z") ? name : dwarf_diename(die);
}

/* Adds a frame for each function that is inlined at the address. Returns the name of the function
 * that they were inlined into, and sets the file and line of `template` to the place of the call in
 * it. */
static const char *add_inlined(GPtrArray *frames, const Module *module, Frame *template,
                               Dwarf_Die *unit, Dwarf_Addr address)
{
    const struct scope *scope = debug_index_scope(module->index, unit, address);
    Dwarf_Files *files = NULL;

    dwarf_getsrcfiles(unit, &files, NULL);
    for (; scope; scope = scope->caller) {
        Dwarf_Die die = scope->die;
        if (!scope->caller)
            return name_in(&die);
        add_frame(frames, module, template, name_in(&die));
        template->file = debug_source_path(
            dwarf_filesrc(files, number_in(&die, DW_AT_call_file), NULL, NULL), unit);
        template->line = (gint64)number_in(&die, DW_AT_call_line);
    }
    return NULL;
}

static void symbolize(GPtrArray *frames, const Module *module, Frame *template)
{
    /* The offset is a return address. One byte earlier is inside the call instruction, whose line
     * is the one that we want. */
    Dwarf_Addr address = (Dwarf_Addr) template->offset - 1;
    Dwarf_Addr bias = 0;
    const char *name = NULL;
    int line = 0;
    Dwarf_Die *unit = debug_index_unit(module->index, address, &bias);

    if (unit) {
        Dwarf_Line *row = dwarf_getsrc_die(unit, address - bias);
        dwarf_lineno(row, &line);
        template->line = line;
        template->file = debug_source_path(dwarf_linesrc(row, NULL, NULL), unit);
        name = add_inlined(frames, module, template, unit, address - bias);
    }
    if (!name)
        name = debug_index_symbol(module->index, address);
    if (!name)
        template->function_start =
            (gint64)function_start(dwfl_module_getelf(module->dwarf, &bias), address);
    add_frame(frames, module, template, name);
}

const GPtrArray *module_frames(Module *module, guint64 address)
{
    GPtrArray *frames = g_hash_table_lookup(module->frames, GSIZE_TO_POINTER(address));

    if (frames)
        return frames;
    Frame template = {
        .module = text_of(module->path), .offset = (gint64)address, .origin = module->origin};
    if (!module->is_opened)
        open_module(module);
    frames = entity_list_new();
    if (module->dwarf)
        symbolize(frames, module, &template);
    else
        add_frame(frames, module, &template, NULL);
    g_hash_table_insert(module->frames, GSIZE_TO_POINTER(address), frames);
    return frames;
}

/* Also gives the frame's address within its unit. */
static const struct scope *scope_of(Module *module, const Frame *frame, Dwarf_Addr *in_unit)
{
    Dwarf_Addr address = (Dwarf_Addr)frame->offset - 1;
    Dwarf_Addr bias = 0;
    guint depth = 0;

    if (!g_ptr_array_find((GPtrArray *)module_frames(module, (guint64)frame->offset), frame,
                          &depth) ||
        !module->dwarf)
        return NULL;
    Dwarf_Die *unit = debug_index_unit(module->index, address, &bias);
    const struct scope *scope =
        unit ? debug_index_scope(module->index, unit, address - bias) : NULL;
    while (scope && depth-- > 0)
        scope = scope->caller;
    *in_unit = address - bias;
    return scope;
}

const char *module_variable(Module *module, const Frame *frame, struct storage storage)
{
    Dwarf_Addr address = 0;
    const struct scope *scope = scope_of(module, frame, &address);

    return scope ? variable_in(module->dwarf, scope, address, storage) : NULL;
}

enum result_type module_result_type(Module *module, const Frame *frame)
{
    const struct scope *scope = scope_of(module, frame, &(Dwarf_Addr){0});

    return scope ? result_type_of(scope) : RESULT_UNKNOWN;
}
