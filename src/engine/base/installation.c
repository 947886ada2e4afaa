#include "src/engine/base/installation.h"

#include <glob.h>
#include <unistd.h>

#include "common/ompi_facts.h"
#include "src/readers/dynamic_symbols.h"

const char *installed_command(void)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);

    return intern(command ? command : "/");
}

const char *installed_file(const char *name)
{
    g_autofree char *folder = g_path_get_dirname(installed_command());
    g_autofree char *built = g_build_filename(folder, name, NULL);
    g_autofree char *relative = g_build_filename(PRIVATE_DIR_FROM_BIN, name, NULL);
    g_autofree char *installed = g_canonicalize_filename(relative, folder);

    return intern(g_file_test(built, G_FILE_TEST_IS_REGULAR) ? built : installed);
}

/* Runs a command and returns its standard output, or NULL on failure. The libraries of the
 * installation that has `file` come first in the search path, as they do for its ranks. `variable`,
 * unless NULL, is set to 1. */
static char *output_of(const char *const *argv, const char *file, const char *variable)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path =
        g_strjoin(":", text_printf("%s/../lib", folder), g_getenv("LD_LIBRARY_PATH"), NULL);
    g_autofree char *output = NULL;
    int status = 0;

    environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", path, true);
    if (variable)
        environment = g_environ_setenv(environment, variable, "1", true);
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                      &output, NULL, &status, NULL))
        return NULL;
    return status == 0 ? g_steal_pointer(&output) : NULL;
}

static bool is_mpi_interface(const char *path)
{
    return file_has_symbol(path, "PMPI_Init", true) &&
           file_has_symbol(path, OMPI_CORE_SYMBOL, false);
}

/* On Open MPI's main branch, the MPI functions are in a separate library from the core. Looks for
 * that library in the core's folder. */
static const char *interface_beside(const char *core)
{
    g_autofree char *folder = g_path_get_dirname(core);
    g_autofree char *pattern = g_build_filename(folder, "*.so.*", NULL);
    const char *found = NULL;
    glob_t neighbours = {0};

    glob(pattern, 0, NULL, &neighbours);
    for (size_t index = 0; !found && index < neighbours.gl_pathc; index++) {
        if (is_mpi_interface(neighbours.gl_pathv[index]) &&
            file_has_symbol(neighbours.gl_pathv[index], OMPI_INTERFACE_SYMBOL, false))
            found = intern(neighbours.gl_pathv[index]);
    }
    globfree(&neighbours);
    return found;
}

/* Finds the launcher's MPI library among those that ompi_info loads. ompi_info is installed beside
 * every mpirun and links Open MPI's libraries, whatever they are called. */
static const char *find_library(const char *mpirun)
{
    g_autofree char *bin = g_path_get_dirname(mpirun);
    g_autofree char *info = g_build_filename(bin, "ompi_info", NULL);
    g_autofree char *listing =
        output_of((const char *[]){info, NULL}, mpirun, "LD_TRACE_LOADED_OBJECTS");
    g_autoptr(GRegex) line = g_regex_new(" => (/.*) \\(0x", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(line, listing ? listing : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 1);
        g_autofree char *path = g_canonicalize_filename(found, NULL);
        if (file_has_symbol(path, OMPI_CORE_SYMBOL, true))
            return is_mpi_interface(path) ? intern(path) : interface_beside(path);
    }
    return NULL;
}

bool open_mpi_find(struct open_mpi *mpi, const char *mpirun, GError **error)
{
    g_autofree char *found = g_find_program_in_path(mpirun);

    if (!found)
        return give_up(error, "%s: not found; install Open MPI, or name its launcher with --mpirun",
                       mpirun);
    g_autofree char *absolute = g_canonicalize_filename(found, NULL);
    g_autofree char *version =
        output_of((const char *[]){absolute, "--version", NULL}, absolute, NULL);
    if (!version || !(strstr(version, "Open MPI") || strstr(version, "OpenRTE")))
        return give_up(error, "%s: this is not Open MPI's launcher, and no other MPI is supported",
                       mpirun);
    mpi->mpirun = intern(absolute);
    mpi->library = find_library(absolute);
    return mpi->library ||
           give_up(error,
                   "%s: the ompi_info beside it loads no shared Open MPI library; a "
                   "static build is not supported",
                   mpirun);
}

static GPtrArray *parse_cases(const char *listing)
{
    GPtrArray *cases = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        if (g_strv_length(words) != 4)
            continue;
        struct workload_case one = {text_of(words[0]), (int)g_ascii_strtoll(words[1], NULL, 10),
                                    (int)g_ascii_strtoll(words[2], NULL, 10),
                                    (unsigned)g_ascii_strtoull(words[3], NULL, 10)};
        g_ptr_array_add(cases, g_memdup(&one, sizeof one));
    }
    return cases;
}

char *workload_output(const char *library, const char *const *arguments, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    texts_add_all(words, (const char *[]){installed_file("workload"), library, NULL});
    texts_add_all(words, arguments);
    g_ptr_array_add(words, NULL);
    char *output = output_of((const char *const *)words->pdata, library, NULL);
    if (!output)
        give_up(error, "%s: cannot be run with %s", installed_file("workload"), library);
    return output;
}

GPtrArray *workload_cases(const struct open_mpi *mpi, guint rank_count, GError **error)
{
    g_autofree char *names = workload_output(
        mpi->library, (const char *[]){"--list", text_printf("%u", rank_count), NULL}, error);

    return names ? parse_cases(names) : NULL;
}

GPtrArray *workload_command(const struct open_mpi *mpi, guint rank_count, bool is_fault_tolerant)
{
    GPtrArray *command = g_ptr_array_new();

    texts_add_all(command, (const char *[]){mpi->mpirun,
                                            geteuid() == 0 ? "--allow-run-as-root" : NULL, NULL});
    texts_add_all(command, (const char *[]){"--oversubscribe", NULL});
    /* A job with fault tolerance hangs under any other PML than ob1. */
    if (is_fault_tolerant)
        texts_add_all(command, (const char *[]){"--with-ft", "ulfm", "--mca", "pml", "ob1", NULL});
    texts_add_all(command, (const char *[]){"-n", text_printf("%u", rank_count),
                                            installed_file("workload"), mpi->library, NULL});
    return command;
}
