#include "src/engine/fork/fork_server.h"

#include <glib-unix.h>

#include "common/fork_protocol.h"
#include "src/engine/fork/forked_scenario.h"

struct ForkServer {
    Task *task;
    struct fork_queue *queue;
    int listener;
    GArray *connections; /* descriptors, in the order in which they were accepted */
    GArray *ranks;       /* struct server_rank */
    guint greetings;
    SharedMemory *memory;
    ForkedScenario *job; /* the running scenario */
};

/* Drops the running scenario, if any. The ranks then finalize and exit, which ends the launch. */
static void hang_up(ForkServer *server)
{
    g_clear_pointer(&server->job, forked_scenario_free);
    while (g_source_remove_by_user_data(server))
        continue;
    for (guint index = 0; index < server->connections->len; index++)
        close(g_array_index(server->connections, int, index));
    g_array_set_size(server->connections, 0);
    if (server->listener >= 0)
        close(server->listener);
    server->listener = -1;
    server->task->is_serving = false;
}

static void refuse_queue(ForkServer *server, const char *obstacle)
{
    for (const Task *task; (task = g_queue_pop_head(&server->queue->tasks));)
        task->scenario->not_forked = text_of(obstacle);
    hang_up(server);
}

static forked_scenario_callback on_job_end;

static void start_next_job(ForkServer *server)
{
    Task *task = g_queue_pop_head(&server->queue->tasks);

    server->job =
        task ? forked_scenario_start(task, server->ranks, server->memory, on_job_end, server)
             : NULL;
}

static void keep_busy_or_hang_up(ForkServer *server)
{
    if (!server->job)
        start_next_job(server);
    if (!server->job)
        hang_up(server);
}

static void on_job_end(void *data)
{
    ForkServer *server = data;
    ForkedScenario *ended = server->job;
    const struct launch_end *end = forked_scenario_end(ended);

    /* The launch may be stopping, which spoils the result. A stray process may still write to the
     * shared memory. */
    if (!server->task->is_serving || forked_scenario_has_strays(ended)) {
        hang_up(server);
        return;
    }
    shared_memory_restore(server->memory);
    /* The next scenario runs while this one is judged. */
    start_next_job(server);
    if (forked_scenario_obstacle(ended))
        end->task->scenario->not_forked = text_of(forked_scenario_obstacle(ended));
    else
        server->queue->done(server->queue, end);
    forked_scenario_free(ended);
    keep_busy_or_hang_up(server);
}

static void begin_serving(ForkServer *server)
{
    bool has_other_memory = false;

    for (guint rank = 0; rank < server->ranks->len; rank++) {
        pid_t pid = g_array_index(server->ranks, struct server_rank, rank).pid;
        shared_memory_add_rank(server->memory, pid);
        has_other_memory |= maps_other_shared_memory(pid);
    }
    if (has_other_memory || !shared_memory_connects(server->memory, server->ranks->len)) {
        refuse_queue(server, "the ranks use a transport or shared memory that cannot be restored");
        return;
    }
    if (server->ranks->len > 1 &&
        copies_by_raw_system_call(g_array_index(server->ranks, struct server_rank, 0).pid)) {
        refuse_queue(server,
                     "this build of Open MPI would copy large messages from the wrong process");
        return;
    }
    shared_memory_save(server->memory);
    server->task->is_serving = true;
    keep_busy_or_hang_up(server);
}

/* After its greeting a rank sends nothing, so a second event means that it has ended. */
static gboolean on_message(int connection, GIOCondition condition, void *data)
{
    ForkServer *server = data;
    struct fork_greeting greeting;

    (void)condition;
    if (recv(connection, &greeting, sizeof greeting, 0) != sizeof greeting ||
        greeting.pid != fork_trusted_peer(connection, geteuid()) ||
        greeting.size != server->ranks->len || greeting.rank >= greeting.size) {
        hang_up(server);
    } else if (*greeting.obstacle) {
        refuse_queue(server, text_printf("%.*s", (int)sizeof greeting.obstacle, greeting.obstacle));
    } else {
        g_array_index(server->ranks, struct server_rank, greeting.rank) =
            (struct server_rank){connection, greeting.pid};
        if (++server->greetings == server->ranks->len)
            begin_serving(server);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_connection(int listener, GIOCondition condition, void *data)
{
    ForkServer *server = data;
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    (void)condition;
    if (connection < 0) {
        hang_up(server);
    } else if (!fork_trusted_peer(connection, geteuid())) {
        close(connection);
    } else {
        g_array_append_val(server->connections, connection);
        g_unix_fd_add(connection, G_IO_IN, on_message, server);
    }
    return G_SOURCE_CONTINUE;
}

static Task *new_server_task(const Campaign *campaign, const char *id, const Task *served,
                             const char *socket_name)
{
    Task *task = task_new(campaign, id, served->command, NULL);

    task->rank_count = served->rank_count;
    task->timeout = served->timeout;
    task_set(task, VARIABLE_FORK, socket_name);
    if (served->audit_case)
        task_set(task, VARIABLE_CASE, served->audit_case);
    return task;
}

ForkServer *fork_server_new(const Campaign *campaign, const char *id, struct fork_queue *queue)
{
    const Task *first = g_queue_peek_head(&queue->tasks);
    g_autofree char *name = g_uuid_string_random();
    struct sockaddr_un address = fork_socket_address(name);
    ForkServer *server = g_new(ForkServer, 1);

    *server = (ForkServer){.task = new_server_task(campaign, id, first, name),
                           .queue = queue,
                           .listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0),
                           .connections = g_array_new(false, false, sizeof(int)),
                           .ranks = g_array_new(false, true, sizeof(struct server_rank)),
                           .memory = shared_memory_new()};
    g_array_set_size(server->ranks, first->rank_count);
    /* Otherwise the ranks cannot connect, and exit. */
    if (bind(server->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(server->listener, SOMAXCONN) == 0)
        g_unix_fd_add(server->listener, G_IO_IN, on_connection, server);
    return server;
}

Task *fork_server_task(const ForkServer *server)
{
    return server->task;
}

void fork_server_free(ForkServer *server)
{
    hang_up(server);
    shared_memory_free(server->memory, true);
    g_array_unref(server->connections);
    g_array_unref(server->ranks);
    task_free(server->task);
    g_free(server);
}
