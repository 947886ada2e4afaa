/* The audit's cases for the MPI calls that start processes. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "audit_workload/cases/cases.h"
#include "common/workload.h"

static int spawn_with(char **argv, MPI_Info info, MPI_Comm parent, MPI_Comm *result)
{
    char *arguments[] = {argv[1], SPAWNED_CHILD, NULL};

    return disconnect_if_made(
        MPI_Comm_spawn(argv[0], arguments, 1, info, 0, parent, result, MPI_ERRCODES_IGNORE),
        result);
}

static int spawn(const struct case_context *context, MPI_Comm *result)
{
    return spawn_with(context->argv, MPI_INFO_NULL, context->parent, result);
}

static int spawn_multiple(const struct case_context *context, MPI_Comm *result)
{
    char *arguments[] = {context->argv[1], SPAWNED_CHILD, NULL};

    return disconnect_if_made(MPI_Comm_spawn_multiple(1, context->argv, (char **[]){arguments},
                                                      (int[]){1}, (MPI_Info[]){MPI_INFO_NULL}, 0,
                                                      context->parent, result, MPI_ERRCODES_IGNORE),
                              result);
}

/* A child is to start in the current folder, which is then gone. */
static bool lose_folder(void)
{
    char folder[] = P_tmpdir "/" WORKLOAD_FILE_PREFIX "XXXXXX";

    return mkdtemp(folder) && chdir(folder) == 0 && rmdir(folder) == 0;
}

static int spawn_from_nowhere(const struct case_context *context, MPI_Comm *result)
{
    return lose_folder() ? expect_refusal(spawn(context, result), result) : MPI_SUCCESS;
}

/* The host is named in a hint, and in a file that needs no removal. */
static int spawn_on_hosts(char **argv, MPI_Comm *result)
{
    FILE *file = tmpfile();
    MPI_Info info = make_info();
    char path[64];

    if (!file || fputs("localhost slots=2\n", file) < 0 || fflush(file) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), fileno(file));
    MPI_Info_set(info, "host", "localhost:2");
    MPI_Info_set(info, "hostfile", path);
    int error = spawn_with(argv, info, MPI_COMM_SELF, result);
    MPI_Info_free(&info);
    fclose(file);
    return error;
}

static int spawn_on_hosts_from_nowhere(const struct case_context *context, MPI_Comm *result)
{
    return lose_folder() ? expect_refusal(spawn_on_hosts(context->argv, result), result)
                         : MPI_SUCCESS;
}

/* A singleton is a process that no launcher has started, so it starts one in order to spawn. The
 * first rank becomes one by forgetting its launcher. Returns false on the others. */
static bool start_as_singleton(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    const char *folder = getenv("PMIX_SERVER_TMPDIR");

    if (rank && strcmp(rank, "0") != 0)
        return false;
    if (folder)
        setenv("TMPDIR", folder, 1);
    for (int index = 0; environ[index];) {
        char *name = strndup(environ[index], strcspn(environ[index], "="));
        bool is_launchers =
            (!strncmp(name, "PMIX_", 5) || !strncmp(name, "OMPI_", 5)) && !strstr(name, "_MCA_");
        index += !is_launchers || unsetenv(name) != 0;
        free(name);
    }
    setenv("PRTE_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("PRTE_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    return true;
}

static int spawn_as_singleton(const struct case_context *context, MPI_Comm *result)
{
    if (!start_as_singleton())
        return MPI_SUCCESS;
    int error = spawn_on_hosts(context->argv, result);
    MPI_Finalize();
    return error;
}

static void spawn_with_few_descriptors(char **argv, int count, MPI_Comm *result)
{
    struct rlimit usual;
    int unused = 0;

    for (; count > 0 || fcntl(unused, F_GETFD) >= 0; unused++)
        count -= fcntl(unused, F_GETFD) < 0;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)unused, usual.rlim_max});
    expect_refusal(spawn_with(argv, MPI_INFO_NULL, MPI_COMM_SELF, result), result);
    setrlimit(RLIMIT_NOFILE, &usual);
}

/* The launcher needs two pipes, and the components that it is told to use. */
static int spawn_without_launcher(const struct case_context *context, MPI_Comm *result)
{
    if (!start_as_singleton())
        return MPI_SUCCESS;
    spawn_with_few_descriptors(context->argv, 0, result);
    spawn_with_few_descriptors(context->argv, 2, result);
    setenv("PRTE_MCA_ess", "missing", 1);
    expect_refusal(spawn_on_hosts(context->argv, result), result);
    return MPI_Finalize();
}

/* Asks for two programs, each with its hints, and frees those. */
static void expect_spawn_refused(const struct case_context *context, MPI_Info infos[2],
                                 MPI_Comm *result)
{
    char *arguments[] = {context->argv[1], SPAWNED_CHILD, NULL};
    int error = MPI_Comm_spawn_multiple(2, (char *[]){context->argv[0], context->argv[0]},
                                        (char **[]){arguments, arguments}, (int[]){1, 1}, infos, 0,
                                        context->parent, result, MPI_ERRCODES_IGNORE);

    expect_refusal(disconnect_if_made(error, result), result);
    MPI_Info_free(&infos[0]);
    MPI_Info_free(&infos[1]);
}

static MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info = make_info();

    MPI_Info_set(info, key, value);
    return info;
}

/* Open MPI 5 refuses each of these pairs before it starts anything. */
static void spawn_with_conflicts(const struct case_context *context, bool names_hosts,
                                 MPI_Comm *result)
{
    static const char *const hints[][4] = {
        {"map_by", "core", "npernode", "1"},    {"map_by", "core", "pernode", "true"},
        {"map_by", "core", "map_by", "node"},   {"map_by", "core", "ppr", "ppr:1:node"},
        {"map_by", "core", "ppr", "1"},         {"map_by", "core", "ppr", "1:node"},
        {"rank_by", "slot", "rank_by", "node"}, {"bind_to", "none", "bind_to", "core"}};

    for (size_t index = 0; index < sizeof hints / sizeof *hints; index++) {
        const char *const *pair = hints[index];
        MPI_Info infos[] = {info_with(pair[0], pair[1]), info_with(pair[2], pair[3])};
        if (names_hosts) {
            MPI_Info_set(infos[1], "host", "localhost");
            MPI_Info_set(infos[1], "hostfile", "/dev/null");
        }
        expect_spawn_refused(context, infos, result);
    }
}

static int spawn_with_wrong_hints(const struct case_context *context, MPI_Comm *result)
{
    spawn_with_conflicts(context, false, result);
    return MPI_SUCCESS;
}

static int spawn_with_hosts_and_wrong_hints(const struct case_context *context, MPI_Comm *result)
{
    spawn_with_conflicts(context, true, result);
    return MPI_SUCCESS;
}

/* Open MPI 5 reads all of the first program's hints, and then refuses the second program's. So
 * nothing is started, and the values need not make sense. */
static int spawn_with_every_hint(const struct case_context *context, MPI_Comm *result)
{
    static const char *const folder_keys[] = {"wdir", "PMIX_WDIR", "pmix.wdir"};
    static const char *const keys[] = {"personality",
                                       "PMIX_PERSONALITY",
                                       "pmix.pers",
                                       "host",
                                       "PMIX_HOST",
                                       "pmix.host",
                                       "hostfile",
                                       "PMIX_HOSTFILE",
                                       "pmix.hostfile",
                                       "add-hostfile",
                                       "PMIX_ADD_HOSTFILE",
                                       "pmix.addhostfile",
                                       "add-host",
                                       "PMIX_ADD_HOST",
                                       "pmix.addhost",
                                       "env",
                                       "PMIX_ENVAR",
                                       "ompi_param",
                                       "ompi_prefix",
                                       "PMIX_PREFIX",
                                       "pmix.prefix",
                                       "mapper",
                                       "PMIX_MAPPER",
                                       "pmix.mapper",
                                       "PMIX_MAPBY",
                                       "pmix.mapby",
                                       "PMIX_RANKBY",
                                       "pmix.rankby",
                                       "PMIX_BINDTO",
                                       "pmix.bindto",
                                       "ompi_preload_files",
                                       "PMIX_PRELOAD_FILES",
                                       "pmix.preloadfiles",
                                       "ompi_stdin_target",
                                       "PMIX_STDIN_TGT",
                                       "pmix.stdin",
                                       "mpi_initial_errhandler"};

    /* Open MPI stops at the first of the keys for a folder that it finds. */
    for (size_t folder = 0; folder < sizeof folder_keys / sizeof *folder_keys; folder++) {
        MPI_Info infos[] = {info_with(folder_keys[folder], "/"), info_with("ppr", "1")};
        for (size_t index = 0; index < sizeof keys / sizeof *keys; index++)
            MPI_Info_set(infos[0], keys[index], "localhost");
        expect_spawn_refused(context, infos, result);
    }
    MPI_Info same[] = {info_with("map_by", "core"), info_with("map_by", "core")};
    MPI_Info_set(same[0], "bind_to", "none");
    MPI_Info_set(same[1], "bind_to", "core");
    expect_spawn_refused(context, same, result);
    return MPI_SUCCESS;
}

#define WRONG_HINTS (CONNECTS | NEEDS_MPI_4 | IS_REFUSED)
#define ON_HOSTS (CONNECTS | NEEDS_MPI_4 | SINCE_REVISION_3 | NO_FAULTS)

const struct audit_case spawn_cases[] = {
    {"MPI_Comm_spawn", NAMED(spawn), ON_WORLD, CONNECTS},
    {"MPI_Comm_spawn:no-folder", NAMED(spawn_from_nowhere), ON_SELF,
     CONNECTS | SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Comm_spawn:hosts-no-folder", NAMED(spawn_on_hosts_from_nowhere), ON_SELF,
     ON_HOSTS | IS_REFUSED},
    {"MPI_Comm_spawn:singleton", NAMED(spawn_as_singleton), ON_SELF, ON_HOSTS | STARTS_MPI_ITSELF},
    {"MPI_Comm_spawn:no-launcher", NAMED(spawn_without_launcher), ON_SELF,
     ON_HOSTS | STARTS_MPI_ITSELF | IS_REFUSED},
    {"MPI_Comm_spawn_multiple", NAMED(spawn_multiple), ON_WORLD, CONNECTS},
    {"MPI_Comm_spawn_multiple:wrong-hints", NAMED(spawn_with_wrong_hints), ON_WORLD,
     WRONG_HINTS | SINCE_REVISION_2},
    {"MPI_Comm_spawn_multiple:hosts", NAMED(spawn_with_hosts_and_wrong_hints), ON_SELF,
     WRONG_HINTS | SINCE_REVISION_3 | NO_FAULTS},
    {"MPI_Comm_spawn_multiple:every-hint", NAMED(spawn_with_every_hint), ON_SELF,
     WRONG_HINTS | SINCE_REVISION_3 | NO_FAULTS},
    {0},
};
