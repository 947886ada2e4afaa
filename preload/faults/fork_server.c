#include "preload/faults/fork_server.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/variables.h"
#include "preload/base/ledger_writer.h"
#include "preload/faults/forked_child.h"
#include "preload/loader/symbols.h"
#include "preload/ompi/layout.h"

static bool has_own_threads;

static bool has_several_threads(void)
{
    struct stat threads;

    /* Besides a link from each thread's folder, it has the two that every folder has. */
    return stat("/proc/self/task", &threads) != 0 || threads.st_nlink > 3;
}

bool fork_server_start(void)
{
    if (!variable_value(VARIABLE_FORK))
        return false;
    has_own_threads = has_several_threads();
    return true;
}

static const char *find_obstacle(void)
{
    int unread = 0;

    if (ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread > 0)
        return "the program has standard input";
    if (has_own_threads || layout_is_thread_multiple())
        return "the program has threads of its own";
    if (ledger.header->flags & LEDGER_UNSEEN_MESSAGES)
        return "the messaging layer is not ob1";
    return "";
}

static int connect_to_command(void)
{
    struct sockaddr_un address = fork_socket_address(variable_value(VARIABLE_FORK));
    struct fork_greeting greeting = {getpid(), (uint32_t)ledger.header->rank, ledger.header->size};
    int command = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

    snprintf(greeting.obstacle, sizeof greeting.obstacle, "%s", find_obstacle());
    /* This fails on another host. The exit makes the launcher end the other ranks. */
    if (connect(command, (struct sockaddr *)&address, sizeof address) != 0 ||
        !fork_trusted_peer(command, geteuid()) ||
        send(command, &greeting, sizeof greeting, MSG_NOSIGNAL) < 0)
        _exit(EXIT_FAILURE);
    return command;
}

/* Returns the socket that came with the order, or -1 when the command has hung up. */
static int receive_order(int command, struct fork_order *order)
{
    union fork_attachment attachment = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){order, sizeof *order},
                             .msg_iovlen = 1,
                             .msg_control = &attachment,
                             .msg_controllen = sizeof attachment};
    int attached = -1;

    if (TEMP_FAILURE_RETRY(recvmsg(command, &message, MSG_CMSG_CLOEXEC)) > 0 &&
        attachment.header.cmsg_type == SCM_RIGHTS)
        memcpy(&attached, CMSG_DATA(&attachment.header), sizeof attached);
    return attached;
}

/* Until it is collected here, a child's id cannot be reused, so the command may safely signal it.
 */
static void collect(pid_t child)
{
    if (child > 0 && kill(child, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

void fork_server_run(void)
{
    static struct fork_order order; /* the child's environment points into it */
    int (*finalize)(void) = symbol_next("PMPI_Finalize");
    int command = connect_to_command();
    pid_t child = 0;

    /* The program's fork handlers may call MPI. They would not run in a plain launch. */
    shim.is_on = false;
    forked_child_prepare();
    for (int lifeline; (lifeline = receive_order(command, &order)) >= 0; close(lifeline)) {
        collect(child);
        child = fork();
        if (child == 0) {
            close(command);
            forked_child_begin(&order, lifeline);
            shim.is_on = true;
            return;
        }
    }
    collect(child);
    _exit(finalize());
}
