#include "src/engine/launch/preloading.h"

#include "common/launch_record.h"
#include "common/ompi_facts.h"
#include "common/rank_agent.h"
#include "inject/variables.h"
#include "src/engine/base/installation.h"
#include "src/engine/store/output_folder.h"

struct builder {
    GStrv environment;
    GString *settings; /* for the rank agent */
};

bool shim_is_usable(GError **error)
{
    const char *shim = installed_file(SHIM_NAME);
    const char *problem = NULL;

    if (!g_file_test(shim, G_FILE_TEST_IS_REGULAR) ||
        !g_file_test(installed_file(RANK_AGENT_FILE), G_FILE_TEST_IS_EXECUTABLE))
        problem = "the shim is missing, or the rank agent beside it; install commfault again";
    else if (strpbrk(shim, ":;"))
        problem = "the loader cannot take a path with ':' or ';'; move the installed tree";
    return !problem || give_up(error, "%s: %s", shim, problem);
}

static void tell_agent(const struct builder *builder, const char *name, const char *value)
{
    g_string_append(builder->settings, builder->settings->len ? "," : "");
    g_string_append_uri_escaped(builder->settings, name, NULL, false);
    g_string_append_c(builder->settings, '=');
    g_string_append_uri_escaped(builder->settings, value, "/:", false);
}

static void forward(struct builder *builder, const char *name, const char *value)
{
    builder->environment = g_environ_setenv(builder->environment, name, value, true);
    tell_agent(builder, name, value);
}

static void forward_all(struct builder *builder, const GPtrArray *assignments)
{
    EACH (const char *, assignment, assignments) {
        g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
        forward(builder, parts[0], parts[1]);
    }
}

/* The shim goes before other preloads, so that it sees the blocks of a preloaded allocator. */
static void forward_entry(struct builder *builder, const char *name, const char *entry)
{
    const char *list = g_environ_getenv(builder->environment, name);
    bool goes_first = strcmp(name, "LD_PRELOAD") == 0;
    g_autofree char *longer = !list || !*list ? g_strdup(entry)
                              : goes_first    ? g_strjoin(":", entry, list, NULL)
                                              : g_strjoin(":", list, entry, NULL);

    builder->environment = g_environ_setenv(builder->environment, name, longer, true);
    tell_agent(builder, name, entry);
}

/* The loader splits LD_PRELOAD at spaces. If the shim's path has one, the shim is preloaded by its
 * name alone, and its folder is added to LD_LIBRARY_PATH. */
static void forward_shim(struct builder *builder)
{
    const char *shim = installed_file(SHIM_NAME);
    g_autofree char *folder = g_path_get_dirname(shim);

    forward_entry(builder, "LD_PRELOAD", strchr(shim, ' ') ? SHIM_NAME : shim);
    if (strchr(shim, ' '))
        forward_entry(builder, "LD_LIBRARY_PATH", folder);
}

/* The pytest plugin has a snapshot judged by this command, so that it fails the same tests as the
 * final report. */
static const char *judge_command(const Campaign *campaign)
{
    const char *const files[][2] = {{"--suppressions", campaign->suppressions},
                                    {"--baseline", campaign->baseline},
                                    {"--source-root", campaign->render_options.source_root ?: "."}};
    g_autoptr(json_t) words = json_pack("[ss]", text_of(installed_command()), "report");
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t index = 0; index < G_N_ELEMENTS(files); index++) {
        g_autofree char *path =
            files[index][1] ? g_canonicalize_filename(files[index][1], NULL) : NULL;
        if (path)
            json_array_append_new(words, json_sprintf("%s=%s", files[index][0], text_of(path)));
    }
    if (campaign->owner)
        json_array_append_new(words, json_sprintf("--owner=%s", campaign->owner));
    if (campaign->under_test)
        json_array_append_new(words,
                              json_sprintf("--under-test=%s", text_of(campaign->under_test)));
    append_json(text, words, JSON_COMPACT | JSON_ENSURE_ASCII);
    return text_of(g_strchomp(text->str));
}

static void prepare_for_tests(struct builder *builder, const Campaign *campaign, const Task *task)
{
    g_autofree char *plugin_folder = g_path_get_dirname(installed_file(PYTEST_PLUGIN));
    const char *only_test = variable_value(VARIABLE_TEST);

    forward_entry(builder, "ASAN_OPTIONS", ASAN_OPTION_FOR_SHIM);
    forward_entry(builder, "PYTHONPATH", plugin_folder);
    if (only_test)
        tell_agent(builder, variable_name(VARIABLE_TEST), only_test);
    if (campaign->mode != MODE_RUN || task->is_replay)
        return;
    forward(builder, variable_name(VARIABLE_JUDGE), judge_command(campaign));
    /* Not through the agent, since each launcher replaces the value. */
    builder->environment =
        g_environ_setenv(builder->environment, variable_name(VARIABLE_JOB), LAUNCH_NOT_BEGUN, true);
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
     * search for devices and its queries to the processor, and PMIx's shared-memory store. */
    if (task_runs_workload(task)) {
        set_default(builder, "HWLOC_PLUGINS_PATH", "/nonexistent");
        set_default(builder, "HWLOC_COMPONENTS", "-linuxio,-pci,-x86");
        set_default(builder, "PMIX_MCA_gds", "hash");
    }
    if (!shares_machine)
        return;
    /* Launches that run side by side would all bind their ranks to the same first cores. */
    set_default(builder, "OMPI_MCA_hwloc_base_binding_policy", "none");
    set_default(builder, "PRTE_MCA_hwloc_default_binding_policy", "none");
    set_default(builder, "OMPI_MCA_mpi_yield_when_idle", "1");
}

/* An agent of the user's own runs after ours. The launcher splits the value at spaces, so an agent
 * whose path has one cannot be used, and only local ranks get the shim, by inheritance. */
static void use_rank_agent(struct builder *builder)
{
    static const char *const variables[] = OMPI_FORK_AGENT_VARIABLES;
    const char *agent = installed_file(RANK_AGENT_FILE);

    for (size_t index = 0; index < G_N_ELEMENTS(variables) && !strchr(agent, ' '); index++) {
        const char *earlier = g_environ_getenv(builder->environment, variables[index]);
        /* Under another commfault, that one's settings would replace ours. */
        if (earlier && g_str_has_prefix(earlier, text_printf("%s ", agent)))
            earlier = strchr(earlier + strlen(agent) + 1, ' ');
        g_autofree char *value = g_strjoin(" ", agent, builder->settings->str, earlier, NULL);
        builder->environment =
            g_environ_setenv(builder->environment, variables[index], value, true);
    }
    set_default(builder, "SLURM_TASK_PROLOG", agent);
    builder->environment = g_environ_setenv(builder->environment, RANK_AGENT_SLURM_SETTINGS,
                                            builder->settings->str, true);
}

GStrv launch_environment(const Campaign *campaign, const Task *task, const char *folder,
                         const char *token, bool shares_machine)
{
    static const enum variable set_per_launch[] = {
        VARIABLE_INJECT, VARIABLE_TRACE, VARIABLE_WATCH,    VARIABLE_FORK,
        VARIABLE_CASE,   VARIABLE_BRIEF, VARIABLE_VALGRIND, VARIABLE_JOB,
        VARIABLE_JUDGE,  VARIABLE_BREAK, VARIABLE_PROBES};
    g_autoptr(GString) for_agent = g_string_new(NULL);
    struct builder builder = {g_get_environ(), for_agent};

    for (size_t index = 0; index < G_N_ELEMENTS(set_per_launch); index++)
        builder.environment =
            g_environ_unsetenv(builder.environment, variable_name(set_per_launch[index]));
    forward_all(&builder, campaign->environment);
    forward_all(&builder, task->settings);
    forward_shim(&builder);
    forward(&builder, variable_name(VARIABLE_OUT), folder);
    forward(&builder, variable_name(VARIABLE_LAUNCH), token);
    if (task->scenario->rule)
        forward(&builder, variable_name(VARIABLE_INJECT), task->scenario->rule);
    if (campaign->uses_valgrind)
        forward(&builder, variable_name(VARIABLE_VALGRIND), "valgrind");
    if (campaign->diff && !task->is_replay)
        forward(&builder, variable_name(VARIABLE_PROBES), probe_folder(campaign->output));
    if (!task_runs_workload(task))
        prepare_for_tests(&builder, campaign, task);
    tune_launcher(&builder, task, shares_machine);
    use_rank_agent(&builder);
    return builder.environment;
}
