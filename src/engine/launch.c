#include "src/engine/launch.h"

#include <gio/gio.h>
#include <glib-unix.h>
#include <sys/prctl.h>

#include "audit_workload/workload.h"
#include "src/engine/output_folder.h"
#include "src/engine/preloading.h"
#include "src/engine/processes.h"
#include "src/engine/standstill.h"
#include "src/readers/ledger_reader.h"

enum {
    TICK_MS = 50,
    GRACE_TICKS = 40
};

struct pool {
    const Campaign *campaign;
    launch_callback *done;
    void *context;
    GPtrArray *running;
    bool is_stopping;
};

struct launch {
    struct pool *pool;
    struct launch_end end;
    GSubprocess *process;
    pid_t pid;
    char *token;
    gint64 start;
    gint64 next_look;
    struct standstill standstill;
    guint ticks_since_stop; /* 0 until the launch is told to stop */
};

/* Stops a launch. With a `reason`, the ranks are killed first and all together, so that none
 * crashes on another's death and reports that as a finding. The launcher gets SIGTERM, here or
 * after a short grace, so that it can remove its temporary files and end its remote ranks. */
static void stop(struct launch *launch, const char *reason)
{
    launch->ticks_since_stop = 1;
    launch->end.ending = ENDING_STOPPED;
    launch->end.ending_text = reason;
    if (!reason || !processes_stop_ranks(launch->pid, launch->token, launch->end.folder))
        g_subprocess_send_signal(launch->process, SIGTERM);
}

static void check_launch(struct launch *launch)
{
    enum {
        LOOK_TO_PAUSE_RATIO = 20
    };
    const Task *task = launch->end.task;
    gint64 now = g_get_monotonic_time();

    if (launch->ticks_since_stop) {
        if (++launch->ticks_since_stop == GRACE_TICKS / 2 && launch->end.ending_text)
            g_subprocess_send_signal(launch->process, SIGTERM);
        if (launch->ticks_since_stop > GRACE_TICKS)
            processes_kill_all(launch->pid, launch->token);
    } else if (launch->pool->is_stopping) {
        stop(launch, NULL);
    } else if (task->timeout > 0 &&
               (double)(now - launch->start) > task->timeout * G_USEC_PER_SEC) {
        launch->end.has_timed_out = true;
        stop(launch, text_of("The job was stopped at its timeout."));
    } else if (task->scenario->rule && !task->is_fork_parent && now >= launch->next_look) {
        g_autoptr(GArray) headers = read_headers(launch->end.folder);
        if (standstill_is_reached(&launch->standstill, headers))
            stop(launch, text_of(STOOD_STILL));
        launch->next_look = now + (g_get_monotonic_time() - now) * LOOK_TO_PAUSE_RATIO;
    }
}

static gboolean on_tick(void *data)
{
    const struct pool *pool = data;

    EACH (struct launch *, launch, pool->running)
        check_launch(launch);
    return G_SOURCE_CONTINUE;
}

static gboolean on_interrupt(void *pool)
{
    ((struct pool *)pool)->is_stopping = true;
    return G_SOURCE_CONTINUE;
}

/* Treats SIGHUP as an interruption, and returns the id of its event source. If SIGHUP is ignored,
 * as under nohup, it stays ignored and the result is 0. */
static guint watch_hangup(struct pool *pool)
{
    struct sigaction current;

    sigaction(SIGHUP, NULL, &current);
    return current.sa_handler == SIG_IGN ? 0 : g_unix_signal_add(SIGHUP, on_interrupt, pool);
}

static void finish(struct launch *launch)
{
    struct pool *pool = launch->pool;

    launch->end.seconds = (double)(g_get_monotonic_time() - launch->start) / G_USEC_PER_SEC;
    if (!pool->is_stopping && !pool->done(&launch->end, pool->context))
        pool->is_stopping = true;
    g_ptr_array_remove(pool->running, launch);
    g_clear_object(&launch->process);
    g_free((char *)launch->end.folder);
    g_free(launch->token);
    g_free(launch);
}

static void on_exit_of_launcher(GObject *source, GAsyncResult *result, void *data)
{
    struct launch *launch = data;
    GSubprocess *process = G_SUBPROCESS(source);

    g_subprocess_wait_finish(process, result, NULL);
    processes_kill_all(launch->pid, launch->token);
    if (!launch->ticks_since_stop && g_subprocess_get_if_exited(process)) {
        int status = launch->end.exit_status = g_subprocess_get_exit_status(process);
        launch->end.ending = status ? ENDING_FAILURE : ENDING_SUCCESS;
        launch->end.ending_text = text_printf("The launch command exited with status %d.", status);
    } else if (!launch->ticks_since_stop) {
        launch->end.ending_text = text_printf("The launch command died of signal %d.",
                                              g_subprocess_get_term_sig(process));
    }
    finish(launch);
}

/* Runs in the child before the exec. The new session lets us find the launch's processes. The
 * SIGTERM makes the launcher end its ranks even if commfault itself dies of SIGKILL. */
static void prepare_child(void *unused)
{
    (void)unused;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static GSubprocess *spawn(const struct launch *launch, bool shares_machine, GError **error)
{
    const Campaign *campaign = launch->pool->campaign;
    const Task *task = launch->end.task;
    bool shows_output = campaign->mode == MODE_RUN && task->settings->len == 0;
    g_autofree char *log = g_build_filename(launch->end.folder, LAUNCH_LOG, NULL);
    g_auto(Invocation) invocation =
        invocation_for(campaign, task, launch->end.folder, launch->token, shares_machine);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        shows_output ? G_SUBPROCESS_FLAGS_STDIN_INHERIT : G_SUBPROCESS_FLAGS_STDERR_MERGE);

    if (!launch_folder_prepare(launch->end.folder, error))
        return NULL;
    if (!shows_output)
        g_subprocess_launcher_set_stdout_file_path(launcher, log);
    g_subprocess_launcher_set_environ(launcher, invocation.environment);
    g_subprocess_launcher_set_child_setup(launcher, prepare_child, NULL, NULL);
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)invocation.argv, error);
}

static void start(struct pool *pool, const Task *task, bool shares_machine)
{
    enum {
        VALGRIND_SLOWDOWN = 10
    };
    const Campaign *campaign = pool->campaign;
    bool is_workload = task_runs_workload(task);
    struct launch *launch = g_new(struct launch, 1);
    g_autoptr(GError) error = NULL;

    *launch = (struct launch){
        .pool = pool,
        .end = {task, launch_folder(campaign->output, task->scenario->id), ENDING_FAILURE,
                .exit_status = -1},
        .token = g_uuid_string_random(),
        .start = g_get_monotonic_time(),
        .standstill = {(is_workload ? 0.2 : 1) * (campaign->uses_valgrind ? VALGRIND_SLOWDOWN : 1),
                       is_workload}};
    g_ptr_array_add(pool->running, launch);
    launch->process = spawn(launch, shares_machine, &error);
    if (!launch->process) {
        launch->end.ending_text = text_printf("%s.", error->message);
        finish(launch);
        return;
    }
    const char *pid = g_subprocess_get_identifier(launch->process);
    /* GLib has no pid for a process that has already ended. -2 matches no session, whereas -1 would
     * match a failed getsid. */
    launch->pid = pid ? (pid_t)g_ascii_strtoll(pid, NULL, 10) : -2;
    g_subprocess_wait_async(launch->process, NULL, on_exit_of_launcher, launch);
}

/* Without -j, the running launches together get no more ranks than there are cores. */
static bool has_room(const struct pool *pool, const Task *task)
{
    guint cores = g_get_num_processors();
    guint ranks = task->rank_count ? task->rank_count : cores;

    if (pool->campaign->jobs || pool->running->len == 0)
        return pool->running->len < MAX(pool->campaign->jobs, 1);
    EACH (const struct launch *, launch, pool->running)
        ranks += launch->end.task->rank_count ? launch->end.task->rank_count : cores;
    return ranks <= cores;
}

static bool may_share_machine(const Campaign *campaign, const Task *task)
{
    if (campaign->mode == MODE_RUN)
        return false;
    return campaign->jobs ? campaign->jobs > 1
                          : task->rank_count && task->rank_count < g_get_num_processors();
}

bool launch_all(const Campaign *campaign, const GPtrArray *tasks, launch_callback *done,
                void *context)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    struct pool pool = {campaign, done, context, running, false};
    guint sources[] = {g_timeout_add(TICK_MS, on_tick, &pool),
                       g_unix_signal_add(SIGINT, on_interrupt, &pool),
                       g_unix_signal_add(SIGTERM, on_interrupt, &pool), watch_hangup(&pool)};

    for (guint next = 0; running->len > 0 || (next < tasks->len && !pool.is_stopping);) {
        const Task *task =
            next < tasks->len && !pool.is_stopping ? g_ptr_array_index(tasks, next) : NULL;
        if (task && has_room(&pool, task)) {
            start(&pool, task, may_share_machine(campaign, task));
            next++;
        } else {
            g_main_context_iteration(NULL, true);
        }
    }
    for (size_t index = 0; index < G_N_ELEMENTS(sources); index++)
        g_clear_handle_id(&sources[index], g_source_remove);
    return !pool.is_stopping;
}

Report *launch_judge(const Campaign *campaign, const struct launch_end *end)
{
    const Scenario *planned = end->task->scenario;
    g_autoptr(GPtrArray) paths = ledger_paths_in(end->folder);
    Report *result =
        judge_scenario(planned, &(struct evidence){paths, end->ending, end->ending_text,
                                                   campaign->uses_valgrind ? end->folder : NULL});
    Scenario *scenario = result_scenario(result);

    if (campaign->mode == MODE_AUDIT && end->exit_status == WORKLOAD_UNAVAILABLE) {
        entity_unref(result);
        return result_without_run(planned, OUTCOME_NOT_REACHED,
                                  "This Open MPI fails the call here even without a fault.");
    }
    if (end->has_timed_out)
        scenario->replay = task_replay_with_timeout(campaign, end->task);
    if (scenario->outcome == OUTCOME_ERROR)
        scenario->output = launch_log_tail(end->folder);
    return result;
}
