/* How the command talks to a fork server: a job whose ranks have stopped after MPI's start, and
 * fork one child each for every scenario. docs/architecture.md tells the whole story.
 *
 * Each rank connects to the command's socket and sends a greeting. It then receives orders until
 * the command hangs up. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

struct fork_greeting {
    int32_t pid;
    uint32_t rank;
    uint32_t size;
    char obstacle[116]; /* why this rank cannot be forked; empty if it can */
};

/* An order comes with a socket, which the child keeps open and never uses on purpose. The command
 * takes its closing for the child's end, and anything written to it for a call for outside help. */
struct fork_order {
    char ledger[64];      /* the path of an empty file for the child's ledger */
    char family[64];      /* the path of a file that holds a struct fork_family */
    char settings[20000]; /* NAME=VALUE strings for the environment; an empty one ends them */
};

/* Shared by the command and the children of one scenario. */
struct fork_family {
    atomic_uint in_finalize; /* how many children have reached the barrier of MPI_Finalize */
    struct fork_member {
        int32_t parent; /* process ids */
        int32_t child;
        int32_t exit_status; /* -1 until the child exits */
    } ranks[];
};

static inline size_t fork_family_size(uint32_t rank_count)
{
    return sizeof(struct fork_family) + rank_count * sizeof(struct fork_member);
}

/* The address is in the abstract namespace, so that no file is left behind. */
static inline struct sockaddr_un fork_socket_address(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    return address;
}

/* Any process on the host can use an abstract address. Returns the id of the process at the other
 * end, or 0 unless it is this user's. */
static inline pid_t fork_trusted_peer(int connection, uid_t user)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;

    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.uid == user ? peer.pid : 0;
}

/* Room for the one descriptor that comes with an order. */
union fork_attachment {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};
