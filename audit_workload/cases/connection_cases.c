/* The audit's cases for the MPI calls that connect to other processes. */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "audit_workload/cases/cases.h"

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

/* The two sides exchange their lists of members through the name service. In this answer, the
 * size of a whole job is missing. */
static int connect_to_wrong_answer(const struct case_context *context, MPI_Comm *result)
{
    char port[MPI_MAX_PORT_NAME];
    char service[MPI_MAX_PORT_NAME + sizeof ":accept"];

    MPI_Open_port(MPI_INFO_NULL, port);
    snprintf(service, sizeof service, "%s:accept", port);
    int error = MPI_Publish_name(service, MPI_INFO_NULL, "one.0:other.*");
    if (error == MPI_SUCCESS)
        expect_refusal(MPI_Comm_connect(port, MPI_INFO_NULL, 0, context->parent, result), result);
    MPI_Close_port(port);
    return error;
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

const struct audit_case connection_cases[] = {
    {"MPI_Comm_accept", NAMED(meet_at_port), ON_HALF, CONNECTS},
    {"MPI_Comm_connect", NAMED(meet_at_port), ON_HALF, CONNECTS},
    {"MPI_Comm_connect:wrong-answer", NAMED(connect_to_wrong_answer), ON_SELF,
     CONNECTS | NEEDS_MPI_4 | SINCE_REVISION_3 | NO_FAULTS | IS_REFUSED},
    {"MPI_Comm_join", NAMED(join), ON_HALF, CONNECTS},
    {0},
};
