/* The audit's cases for the MPI calls that spawn or connect to other processes. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "audit_workload/cases/cases.h"
#include "common/workload.h"

static int disconnect_if_made(int error, MPI_Comm *made)
{
    if (error == MPI_SUCCESS)
        MPI_Comm_disconnect(made);
    return error;
}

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

/* Open MPI 5 refuses each of these before it starts anything: a hint for each of two programs. */
static int spawn_with_wrong_hints(const struct case_context *context, MPI_Comm *result)
{
    static const char *const hints[][2][2] = {
        {{"map_by", "core"}, {"npernode", "1"}},    {{"map_by", "core"}, {"pernode", "true"}},
        {{"map_by", "core"}, {"map_by", "node"}},   {{"map_by", "core"}, {"ppr", "ppr:1:node"}},
        {{"map_by", "core"}, {"ppr", "1"}},         {{"map_by", "core"}, {"ppr", "1:node"}},
        {{"rank_by", "slot"}, {"rank_by", "node"}}, {{"bind_to", "none"}, {"bind_to", "core"}}};
    char *arguments[] = {context->argv[1], SPAWNED_CHILD, NULL};

    for (size_t index = 0; index < sizeof hints / sizeof *hints; index++) {
        MPI_Info infos[] = {make_info(), make_info()};
        for (int program = 0; program < 2; program++)
            MPI_Info_set(infos[program], hints[index][program][0], hints[index][program][1]);
        int error = MPI_Comm_spawn_multiple(2, (char *[]){context->argv[0], context->argv[0]},
                                            (char **[]){arguments, arguments}, (int[]){1, 1}, infos,
                                            0, context->parent, result, MPI_ERRCODES_IGNORE);
        expect_refusal(disconnect_if_made(error, result), result);
        MPI_Info_free(&infos[0]);
        MPI_Info_free(&infos[1]);
    }
    return MPI_SUCCESS;
}

/* The lower half accepts and the upper half connects. */
static int meet_at_port(const struct case_context *context, MPI_Comm *result)
{
    char port[MPI_MAX_PORT_NAME] = "";
    bool opens_port = is_in_lower_half() && context->rank == 0;

    if (opens_port)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    int error = (is_in_lower_half() ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0,
                                                                          context->parent, result);
    if (opens_port)
        MPI_Close_port(port);
    return disconnect_if_made(error, result);
}

/* Returns a loopback socket that connects the first ranks of the two halves of the world. */
static int connect_leaders(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *generic = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int own = socket(AF_INET, SOCK_STREAM, 0);

    if (!is_in_lower_half()) {
        MPI_Recv(&address, sizeof address, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (connect(own, generic, length) != 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
        return own;
    }
    if (bind(own, generic, length) != 0 || listen(own, 1) != 0 ||
        getsockname(own, generic, &length) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Send(&address, sizeof address, MPI_BYTE, world_middle(), 0, MPI_COMM_WORLD);
    int connection = accept(own, NULL, NULL);
    close(own);
    return connection;
}

static int join(const struct case_context *context, MPI_Comm *result)
{
    if (context->rank != 0)
        return MPI_SUCCESS;
    int connection = connect_leaders();
    int error = MPI_Comm_join(connection, result);
    close(connection);
    return disconnect_if_made(error, result);
}

#define CONNECTS (NEEDS_LAUNCHER | REACHES_OTHER_JOBS)

const struct audit_case connection_cases[] = {
    {"MPI_Comm_spawn", spawn, ON_WORLD, CONNECTS},
    {"MPI_Comm_spawn:no-folder", spawn_from_nowhere, ON_SELF, CONNECTS | SINCE_REVISION_2},
    {"MPI_Comm_spawn_multiple", spawn_multiple, ON_WORLD, CONNECTS},
    {"MPI_Comm_spawn_multiple:wrong-hints", spawn_with_wrong_hints, ON_WORLD,
     CONNECTS | SINCE_REVISION_2 | NEEDS_MPI_4},
    {"MPI_Comm_accept", meet_at_port, ON_HALF, CONNECTS},
    {"MPI_Comm_connect", meet_at_port, ON_HALF, CONNECTS},
    {"MPI_Comm_join", join, ON_HALF, CONNECTS},
    {0},
};
