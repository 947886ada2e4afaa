/* The audit's cases for the MPI calls that start processes. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit_workload/cases/cases.h"
#include "common/workload.h"

static int spawn(const struct case_context *context, MPI_Comm *result)
{
    char *arguments[] = {context->argv[1], SPAWNED_CHILD, NULL};

    return disconnect_if_made(MPI_Comm_spawn(context->argv[0], arguments, 1, MPI_INFO_NULL, 0,
                                             context->parent, result, MPI_ERRCODES_IGNORE),
                              result);
}

static int spawn_multiple(const struct case_context *context, MPI_Comm *result)
{
    char *arguments[] = {context->argv[1], SPAWNED_CHILD, NULL};

    return disconnect_if_made(MPI_Comm_spawn_multiple(1, context->argv, (char **[]){arguments},
                                                      (int[]){1}, (MPI_Info[]){MPI_INFO_NULL}, 0,
                                                      context->parent, result, MPI_ERRCODES_IGNORE),
                              result);
}

/* The child is to start in the current folder, which is gone. */
static int spawn_from_nowhere(const struct case_context *context, MPI_Comm *result)
{
    char folder[] = P_tmpdir "/" WORKLOAD_FILE_PREFIX "XXXXXX";

    if (!mkdtemp(folder) || chdir(folder) != 0 || rmdir(folder) != 0)
        return MPI_SUCCESS;
    return expect_refusal(spawn(context, result), result);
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

const struct audit_case spawn_cases[] = {
    {"MPI_Comm_spawn", NAMED(spawn), ON_WORLD, CONNECTS},
    {"MPI_Comm_spawn:no-folder", NAMED(spawn_from_nowhere), ON_SELF,
     CONNECTS | SINCE_REVISION_2 | IS_REFUSED},
    {"MPI_Comm_spawn_multiple", NAMED(spawn_multiple), ON_WORLD, CONNECTS},
    {"MPI_Comm_spawn_multiple:wrong-hints", NAMED(spawn_with_wrong_hints), ON_WORLD,
     WRONG_HINTS | SINCE_REVISION_2},
    {"MPI_Comm_spawn_multiple:hosts", NAMED(spawn_with_hosts_and_wrong_hints), ON_SELF,
     WRONG_HINTS | SINCE_REVISION_3},
    {"MPI_Comm_spawn_multiple:every-hint", NAMED(spawn_with_every_hint), ON_SELF,
     WRONG_HINTS | SINCE_REVISION_3},
    {0},
};
