/* The sources are formatted by clang-format, and have an empty line after each definition. That is
 * all that this relies on, besides a test that compiles the program of every case. */
#include "src/reproducer/slicer.h"

#include <gio/gio.h>

#include "common/ompi_facts.h"
#include "reports/support/each.h"
#include "reports/support/text.h"

/* The build generates this function from audit_workload/reproducer/resources.xml. */
GResource *workload_get_resource(void);

#define WORKLOAD_FOLDER "/workload/"

struct slice {
    GHashTable *definitions; /* the text of each, by the names that it defines */
    GHashTable *taken;       /* the definitions that are in `out`, or on their way there */
    GString *out;
};

/* Returns the first group of each match. */
static GPtrArray *find_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new();

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        texts_add_once(found, group && *group ? intern(group) : NULL);
    }
    return found;
}

static const char *replaced(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);

    return intern(result);
}

/* The names of a function, a static variable, a struct, a macro, or the members of an enum. */
static GPtrArray *names_defined_by(const char *definition)
{
    if (g_regex_match_simple("^enum \\{", definition, G_REGEX_MULTILINE, 0))
        return find_all("^    (\\w+)", definition);
    return find_all(
        "^(?|#define (\\w+)|(struct \\w+) \\{|static [^(\\n]*?(\\w+);|(?:__attribute__\\S+ "
        ")?\\w[^(\\n=]*?(\\w+)\\([^;{]*\\)\\n\\{)",
        definition);
}

static void add_definitions(const struct slice *slice, const char *source, bool makes_static)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\n\\n(?=\\S)", source, 0, 0);

    for (char **part = parts; *part; part++) {
        g_autoptr(GPtrArray) names = names_defined_by(*part);
        const char *text = intern(g_strchomp(*part));
        /* A function that is named like one of Open MPI's stands in for that one. */
        if (makes_static)
            text =
                replaced(text, "^(?!static|.* ompi_)(?=\\w[^(\\n=]*\\([^;{]*\\)\\n\\{)", "static ");
        EACH (char *, name, names)
            g_hash_table_insert(slice->definitions, name, (char *)text);
    }
}

/* Comments, strings and members are passed over. */
static void take(const struct slice *slice, const char *name)
{
    const char *definition = g_hash_table_lookup(slice->definitions, name);

    if (!definition || !g_hash_table_add(slice->taken, (char *)definition))
        return;
    g_autoptr(GPtrArray) used =
        find_all("/\\*.*?\\*/|\"(?:\\\\.|[^\"])*\"|(?:\\.|->)\\w+|((?:struct )?\\w+)", definition);
    EACH (const char *, other, used)
        take(slice, other);
    g_string_append_printf(slice->out, "\n%s\n", definition);
}

static void append_includes(GString *out, const char *code)
{
    static const char *const headers[][2] = {
        {"", "mpi.h"},        {"MPIX_", "mpi-ext.h"},   {"sockaddr_in", "arpa/inet.h"},
        {"dlsym", "dlfcn.h"}, {"mallinfo", "malloc.h"}, {"SIGPIPE", "signal.h"},
        {"", "stdbool.h"},    {"", "stdio.h"},          {"", "stdlib.h"},
        {"", "string.h"},     {"fcntl", "fcntl.h"},     {"rlimit", "sys/resource.h"},
        {"", "unistd.h"}};

    g_string_append(out, "#define _GNU_SOURCE\n");
    for (size_t index = 0; index < G_N_ELEMENTS(headers); index++) {
        if (strstr(code, headers[index][0]))
            g_string_append_printf(out, "#include <%s>\n", headers[index][1]);
    }
}

void append_program(GString *out, const char *top)
{
    g_autoptr(GHashTable) definitions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) code = g_string_new(NULL);
    g_auto(GStrv) files =
        g_resource_enumerate_children(workload_get_resource(), WORKLOAD_FOLDER, 0, NULL);
    struct slice slice = {definitions, taken, code};

    for (char **file = files; *file; file++) {
        g_autoptr(GBytes) bytes = g_resource_lookup_data(
            workload_get_resource(), text_printf(WORKLOAD_FOLDER "%s", *file), 0, NULL);
        add_definitions(&slice, g_bytes_get_data(bytes, NULL), true);
    }
    add_definitions(&slice, top, false);
    take(&slice, intern("main"));
    /* Only Open MPI calls this one. */
    if (strstr(code->str, "one_host_pretend_several"))
        take(&slice, intern(OMPI_REMOTE_PEERS_FUNCTION));
    append_includes(out, code->str);
    g_string_append(out, code->str);
}
