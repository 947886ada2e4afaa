#include "src/engine/preloading.h"

#include "inject/variables.h"
#include "src/engine/installation.h"

struct builder {
    GStrv environment;
    GPtrArray *forwarded; /* the names of the variables that must reach remote ranks */
};

void invocation_clear(Invocation *invocation)
{
    g_strfreev(invocation->argv);
    g_strfreev(invocation->environment);
}

bool shim_is_usable(GError **error)
{
    const char *shim = installed_file(SHIM_NAME);
    const char *problem = NULL;

    if (!g_file_test(shim, G_FILE_TEST_IS_REGULAR))
        problem = "the shim is missing; install commfault again";
    else if (strpbrk(shim, ":;"))
        problem = "the loader cannot take a path with ':' or ';'; move the installed tree";
    return !problem || give_up(error, "%s: %s", shim, problem);
}

static void forward(struct builder *builder, const char *name, const char *value)
{
    builder->environment = g_environ_setenv(builder->environment, name, value, true);
    g_ptr_array_add(builder->forwarded, (char *)intern(name));
}

static void forward_all(struct builder *builder, const GPtrArray *assignments)
{
    EACH (const char *, assignment, assignments) {
        g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
        forward(builder, parts[0], parts[1]);
    }
}

/* The loader splits LD_PRELOAD at spaces. If the shim's path has one, the shim is preloaded by its
 * name alone, and its folder is added to LD_LIBRARY_PATH. */
static bool needs_search_path(void)
{
    return strchr(installed_file(SHIM_NAME), ' ') != NULL;
}

/* Returns the variable's value with the shim or its folder appended, or NULL if the variable needs
 * no change. The shim goes last, so that other profiling tools call through to it. */
static char *with_shim(const char *name, const char *value)
{
    const char *shim = installed_file(SHIM_NAME);
    g_autofree char *folder = g_path_get_dirname(shim);
    const char *addition = needs_search_path() ? SHIM_NAME : shim;

    if (g_str_equal(name, "LD_LIBRARY_PATH") && needs_search_path())
        addition = folder;
    else if (!g_str_equal(name, "LD_PRELOAD"))
        return NULL;
    return value && *value ? g_strjoin(":", value, addition, NULL) : g_strdup(addition);
}

static void forward_shim(struct builder *builder, const char *name)
{
    g_autofree char *value = with_shim(name, g_environ_getenv(builder->environment, name));

    if (value)
        forward(builder, name, value);
}

static void set_default(struct builder *builder, const char *name, const char *value)
{
    builder->environment = g_environ_setenv(builder->environment, name, value, false);
}

static void tune_launcher(struct builder *builder, const Task *task, bool shares_machine)
{
    /* After a rank dies, mpirun by default sleeps twice between the signals that it sends to the
     * others, which only delays the launch's end. */
    set_default(builder, "OMPI_MCA_odls_base_sigkill_timeout", "0");
    /* Start-up takes nearly all of the workload's time, so skip what it does not need: hwloc's
     * device discovery and PMIx's shared-memory store. */
    if (task_runs_workload(task)) {
        set_default(builder, "HWLOC_PLUGINS_PATH", "/nonexistent");
        set_default(builder, "PMIX_MCA_gds", "hash");
    }
    if (!shares_machine)
        return;
    /* Launches that run side by side would all bind their ranks to the same first cores. */
    set_default(builder, "OMPI_MCA_hwloc_base_binding_policy", "none");
    set_default(builder, "PRTE_MCA_hwloc_default_binding_policy", "none");
    set_default(builder, "OMPI_MCA_mpi_yield_when_idle", "1");
}

/* Only Open MPI's launcher needs to be told which variables to forward. Others, such as srun, pass
 * on the whole environment by themselves. */
static bool is_open_mpi_launcher(const char *word)
{
    static const char pattern[] = "^(mpirun|mpiexec|orterun|prterun|oshrun)(\\.openmpi)?$";

    if (!g_regex_match_simple(pattern, base_name(word), G_REGEX_RAW, 0))
        return false;
    g_autofree char *found = g_find_program_in_path(word);
    g_autofree char *target = found ? realpath(found, NULL) : NULL;
    return target && !strstr(base_name(target), "hydra");
}

static char *add_to_env_list(const struct builder *builder, const char *list)
{
    GString *joined = g_string_new(list);

    EACH (const char *, name, builder->forwarded)
        g_string_append_printf(joined, ";%s", name);
    return g_string_free(joined, false);
}

/* Adds our part to a word of the command that sets LD_PRELOAD, LD_LIBRARY_PATH or
 * mca_base_env_list, because a value given there overrides the one in the environment. */
static char *adjusted_word(const struct builder *builder, const char *previous, const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    g_autofree char *value = parts[0] && parts[1] ? with_shim(parts[0], parts[1]) : NULL;

    if (g_str_equal(previous, "mca_base_env_list"))
        return add_to_env_list(builder, word);
    return value ? g_strconcat(parts[0], "=", value, NULL) : g_strdup(word);
}

static GStrv build_argv(struct builder *builder, const GPtrArray *command)
{
    const char *env_list = g_environ_getenv(builder->environment, "OMPI_MCA_mca_base_env_list");
    /* mpirun refuses -x when mca_base_env_list is set, so the names go into that list instead. */
    bool uses_env_list =
        env_list || g_ptr_array_find((GPtrArray *)command, intern("mca_base_env_list"), NULL);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    bool is_past_launcher = false;

    if (env_list) {
        g_autofree char *longer = add_to_env_list(builder, env_list);
        builder->environment =
            g_environ_setenv(builder->environment, "OMPI_MCA_mca_base_env_list", longer, true);
    }
    EACH (const char *, word, command) {
        g_autofree char *adjusted = adjusted_word(
            builder, index_word ? g_ptr_array_index(command, index_word - 1) : "", word);
        bool starts_program =
            is_past_launcher ? g_str_equal(word, ":") : is_open_mpi_launcher(word);
        g_strv_builder_add(argv, adjusted);
        is_past_launcher |= starts_program;
        for (guint index = 0; starts_program && !uses_env_list && index < builder->forwarded->len;
             index++)
            g_strv_builder_add_many(argv, "-x", g_ptr_array_index(builder->forwarded, index), NULL);
    }
    return g_strv_builder_end(argv);
}

Invocation invocation_for(const Campaign *campaign, const Task *task, const char *folder,
                          const char *token, bool shares_machine)
{
    static const enum variable set_per_launch[] = {VARIABLE_INJECT, VARIABLE_TRACE, VARIABLE_WATCH,
                                                   VARIABLE_FORK, VARIABLE_VALGRIND};
    g_autoptr(GPtrArray) forwarded = g_ptr_array_new();
    struct builder builder = {g_get_environ(), forwarded};

    for (size_t index = 0; index < G_N_ELEMENTS(set_per_launch); index++)
        builder.environment =
            g_environ_unsetenv(builder.environment, variable_name(set_per_launch[index]));
    forward_all(&builder, campaign->environment);
    forward_all(&builder, task->settings);
    forward_shim(&builder, "LD_PRELOAD");
    forward_shim(&builder, "LD_LIBRARY_PATH");
    forward(&builder, variable_name(VARIABLE_OUT), folder);
    forward(&builder, variable_name(VARIABLE_LAUNCH), token);
    if (task->scenario->rule)
        forward(&builder, variable_name(VARIABLE_INJECT), task->scenario->rule);
    if (campaign->uses_valgrind)
        forward(&builder, variable_name(VARIABLE_VALGRIND), "valgrind");
    tune_launcher(&builder, task, shares_machine);
    GStrv argv = build_argv(&builder, task->command);
    return (Invocation){argv, builder.environment};
}
