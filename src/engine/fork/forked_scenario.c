#include "src/engine/fork/forked_scenario.h"

#include <glib-unix.h>
#include <sys/mman.h>

#include "common/fork_protocol.h"
#include "src/engine/watch/hang_watch.h"
#include "src/engine/watch/rank_headers.h"

enum {
    TICK_MS = 1
};

/* After a rank has died, the others may go on for this long, as they do in a launch. */
#define GRACE_SECONDS 0.1
/* Killed children are gone by then, so whatever still holds the lifeline is not one of them. */
#define STRAY_SECONDS 2.0

struct ForkedScenario {
    struct launch_end end;
    const char *obstacle;
    forked_scenario_callback *done;
    void *context;
    GPtrArray *ledger_paths;
    GArray *files; /* the descriptors of the files in memory */
    struct fork_family *family;
    guint rank_count;
    int lifeline; /* reads as closed when all the children are gone */
    guint lifeline_watch;
    guint ticker;
    bool is_ending;      /* the children are being killed, at every tick in case one starts late */
    double age_at_death; /* of the first rank that died; 0 if none has */
    double age_at_last_look;
    struct hang_watch watch;
};

static void kill_children(ForkedScenario *job)
{
    job->is_ending = true;
    for (guint rank = 0; job->family && rank < job->rank_count; rank++) {
        if (job->family->ranks[rank].child > 0)
            kill(job->family->ranks[rank].child, SIGKILL);
    }
}

static bool has_motionless_rank(const ForkedScenario *job, const GArray *headers)
{
    EACH_HEADER (header, headers) {
        if (rank_is_active(header) && !hang_watch_sees_polls(&job->watch, header) &&
            thread_state(header->thread, &(guint64){0}) != 'R')
            return true;
    }
    return false;
}

static void stop_stuck_children(ForkedScenario *job, const GArray *headers)
{
    g_autoptr(GArray) children = g_array_new(false, false, sizeof(pid_t));

    /* It may be waiting for a lock that another thread held at the fork, or have been killed. */
    if (!job->watch.facts.is_idle && has_motionless_rank(job, headers)) {
        job->obstacle = FAILED_TO_FORK;
        return;
    }
    for (guint rank = 0; rank < job->rank_count; rank++)
        g_array_append_val(children, job->family->ranks[rank].child);
    job->end.ending = ENDING_STOPPED;
    job->end.ending_text = text_of(STOOD_STILL);
    processes_stop_ranks(children, job->ledger_paths);
}

static bool has_dead_rank(const ForkedScenario *job, const GArray *headers)
{
    EACH_HEADER (header, headers) {
        if (header->state != LEDGER_FINALIZED && job->family->ranks[header->rank].exit_status >= 0)
            return true;
    }
    return false;
}

/* Returns whether the children are to go on. */
static bool look_at_children(ForkedScenario *job)
{
    enum job_state state = hang_watch_look(&job->watch, job->ledger_paths);
    const struct hang_facts *facts = &job->watch.facts;

    if (!job->age_at_death && has_dead_rank(job, facts->headers))
        job->age_at_death = facts->age;
    if (job->age_at_death)
        return state != JOB_IS_STUCK && facts->age - job->age_at_death < GRACE_SECONDS;
    if (state == JOB_IS_STUCK)
        stop_stuck_children(job, facts->headers);
    else if (state == JOB_HAS_TIMED_OUT)
        job->obstacle = FAILED_TO_FORK;
    return state == JOB_GOES_ON;
}

static gboolean on_tick(void *data)
{
    ForkedScenario *job = data;

    hang_watch_tick(&job->watch);
    if (job->obstacle || job->is_ending || !look_at_children(job))
        kill_children(job);
    else
        job->age_at_last_look = job->watch.facts.age;
    if (forked_scenario_has_strays(job))
        job->done(job->context);
    return G_SOURCE_CONTINUE;
}

static void conclude(ForkedScenario *job)
{
    bool has_unknown_end = false;

    job->end.seconds = job->watch.facts.age;
    if (job->end.ending == ENDING_STOPPED || job->obstacle)
        return;
    for (guint rank = 0; rank < job->rank_count; rank++) {
        int status = job->family->ranks[rank].exit_status;
        has_unknown_end |= status < 0;
        job->end.exit_status = MAX(job->end.exit_status, status);
    }
    /* Such as a signal from outside. */
    if (has_unknown_end && !job->is_ending)
        job->obstacle = FAILED_TO_FORK;
    job->end.ending = job->end.exit_status || job->is_ending ? ENDING_FAILURE : ENDING_SUCCESS;
    job->end.ending_text = text_printf("The ranks exited with status %d.", job->end.exit_status);
}

static gboolean on_lifeline(int lifeline, GIOCondition condition, void *data)
{
    ForkedScenario *job = data;
    char written[256];

    (void)condition;
    if (read(lifeline, written, sizeof written) > 0) {
        job->obstacle = NEEDS_LAUNCHER;
        kill_children(job);
        return G_SOURCE_CONTINUE;
    }
    job->lifeline_watch = 0;
    g_clear_handle_id(&job->ticker, g_source_remove);
    conclude(job);
    job->done(job->context);
    return G_SOURCE_REMOVE;
}

/* Returns the descriptor, and stores the path by which any process of this user can open it. */
static int add_file(const ForkedScenario *job, char *path, size_t size)
{
    int file = memfd_create(MEMORY_FILE_NAME, MFD_CLOEXEC);

    g_array_append_val(job->files, file);
    g_snprintf(path, size, "/proc/%d/fd/%d", getpid(), file);
    return file;
}

static bool make_family(ForkedScenario *job, const GArray *ranks, struct fork_order *order)
{
    int file = add_file(job, order->family, sizeof order->family);
    size_t size = fork_family_size(ranks->len);
    struct fork_family *family = ftruncate(file, (off_t)size) == 0
                                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                                     : MAP_FAILED;

    if (family == MAP_FAILED)
        return false;
    for (guint rank = 0; rank < ranks->len; rank++)
        family->ranks[rank] =
            (struct fork_member){g_array_index(ranks, struct server_rank, rank).pid, 0, -1};
    job->family = family;
    return true;
}

static void append_setting(GString *text, enum variable variable, const char *value)
{
    if (value)
        g_string_append_printf(text, "%s=%s%c", variable_name(variable), value, '\0');
}

/* Returns the size of the order. */
static size_t write_settings(const Task *task, struct fork_order *order)
{
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const char *, setting, task->settings)
        g_string_append_printf(text, "%s%c", setting, '\0');
    append_setting(text, VARIABLE_INJECT, task->scenario->rule);
    append_setting(text, VARIABLE_CASE, task->audit_case);
    append_setting(text, VARIABLE_BRIEF, task->is_brief ? "1" : NULL);
    g_assert(text->len < sizeof order->settings);
    memcpy(order->settings, text->str, text->len + 1);
    return offsetof(struct fork_order, settings) + text->len + 1;
}

static bool send_order(int connection, struct fork_order *order, size_t size, int lifeline)
{
    union fork_attachment attachment = {
        .header = {CMSG_LEN(sizeof lifeline), SOL_SOCKET, SCM_RIGHTS}};

    memcpy(CMSG_DATA(&attachment.header), &lifeline, sizeof lifeline);
    return sendmsg(connection,
                   &(struct msghdr){.msg_iov = &(struct iovec){order, size},
                                    .msg_iovlen = 1,
                                    .msg_control = &attachment,
                                    .msg_controllen = sizeof attachment},
                   MSG_NOSIGNAL) > 0;
}

static bool send_orders(ForkedScenario *job, const GArray *ranks, int lifeline)
{
    g_autofree struct fork_order *order = g_malloc0(sizeof *order);
    size_t size = write_settings(job->end.task, order);
    bool is_sent = make_family(job, ranks, order);

    for (guint rank = 0; is_sent && rank < ranks->len; rank++) {
        is_sent = add_file(job, order->ledger, sizeof order->ledger) >= 0 &&
                  send_order(g_array_index(ranks, struct server_rank, rank).connection, order, size,
                             lifeline);
        g_ptr_array_add(job->ledger_paths, g_strdup(order->ledger));
    }
    return is_sent;
}

ForkedScenario *forked_scenario_start(Task *task, const GArray *ranks, SharedMemory *memory,
                                      forked_scenario_callback *done, void *context)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    ForkedScenario *job = g_new(ForkedScenario, 1);
    *job = (ForkedScenario){.end = {task, .exit_status = -1},
                            .done = done,
                            .context = context,
                            .ledger_paths = g_ptr_array_new_with_free_func(g_free),
                            .files = g_array_new(false, false, sizeof(int)),
                            .rank_count = ranks->len,
                            .lifeline = ends[0],
                            .lifeline_watch = g_unix_fd_add(ends[0], G_IO_IN, on_lifeline, job),
                            .ticker = g_timeout_add(TICK_MS, on_tick, job),
                            .watch = hang_watch_new(task, false, NULL, memory)};
    job->end.ledger_paths = job->ledger_paths;
    if (!send_orders(job, ranks, ends[1]))
        job->obstacle = FAILED_TO_FORK;
    close(ends[1]);
    return job;
}

const char *forked_scenario_obstacle(const ForkedScenario *job)
{
    return job->obstacle;
}

bool forked_scenario_has_strays(const ForkedScenario *job)
{
    return job->watch.facts.age - job->age_at_last_look > STRAY_SECONDS;
}

const struct launch_end *forked_scenario_end(const ForkedScenario *job)
{
    return &job->end;
}

void forked_scenario_free(ForkedScenario *job)
{
    g_clear_handle_id(&job->ticker, g_source_remove);
    g_clear_handle_id(&job->lifeline_watch, g_source_remove);
    close(job->lifeline);
    for (guint index = 0; index < job->files->len; index++)
        close(g_array_index(job->files, int, index));
    if (job->family)
        munmap(job->family, fork_family_size(job->rank_count));
    hang_watch_clear(&job->watch);
    g_array_unref(job->files);
    g_ptr_array_unref(job->ledger_paths);
    g_free(job);
}
