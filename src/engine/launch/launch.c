#include "src/engine/launch/launch.h"

#include <gio/gio.h>
#include <sys/prctl.h>

#include "common/workload.h"
#include "src/engine/launch/launch_records.h"
#include "src/engine/launch/preloading.h"
#include "src/engine/launch/signal_watch.h"
#include "src/engine/store/output_folder.h"
#include "src/engine/watch/hang_watch.h"
#include "src/engine/watch/processes.h"
#include "src/engine/watch/unobserved.h"
#include "src/readers/ledger_reader.h"

enum {
    TICK_MS = 50,
    GRACE_TICKS = 40,
    RUN_LEFTOVER_TICKS = 200,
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
    struct launch_processes processes;
    gint64 next_look;
    struct hang_watch watch;
    SharedMemory *memory;
    GHashTable *observed;   /* see find_unobserved_program */
    guint ticks_since_stop; /* 0 until the launch is told to stop */
    guint ticks_since_exit; /* 0 until the launcher has exited */
};

/* Stops a launch. With a `reason`, the ranks are killed first and all together, so that none
 * crashes on another's death and reports that as a finding. The launcher gets SIGTERM, here or
 * after a short grace, so that it can remove its temporary files and end its remote ranks. */
static void stop(struct launch *launch, const char *reason)
{
    launch->ticks_since_stop = 1;
    launch->end.task->is_serving = false;
    launch->end.ending = ENDING_STOPPED;
    launch->end.ending_text = reason;
    g_autoptr(GArray) processes = processes_of_launch(&launch->processes);
    g_autoptr(GPtrArray) paths = ledger_paths_in(launch->end.folder);
    for (guint index = 0; index < processes->len; index++)
        shared_memory_add_rank(launch->memory, g_array_index(processes, pid_t, index));
    if (!reason || !processes_stop_ranks(processes, paths))
        g_subprocess_send_signal(launch->process, SIGTERM);
}

static void finish(struct launch *launch)
{
    struct pool *pool = launch->pool;
    g_autoptr(GPtrArray) paths = ledger_paths_in(launch->end.folder);

    /* A launcher that had to be killed has not removed its ranks' files. */
    shared_memory_free(launch->memory, launch->ticks_since_stop > 0);
    launch->end.ledger_paths = paths;
    if (!pool->is_stopping && !pool->done(&launch->end, pool->context))
        pool->is_stopping = true;
    g_ptr_array_remove(pool->running, launch);
    g_clear_object(&launch->process);
    hang_watch_clear(&launch->watch);
    g_hash_table_unref(launch->observed);
    launch_records_remove(launch->end.folder);
    g_strfreev(launch->end.environment);
    g_free((char *)launch->end.folder);
    launch_processes_clear(&launch->processes);
    g_free(launch);
}

/* A job's script may leave work in the background, such as a compressor for its log. After a single
 * run, that is the user's business. A campaign must not collect such processes launch by launch. */
static void wait_for_leftovers(struct launch *launch)
{
    bool is_run = launch->pool->campaign->mode == MODE_RUN;
    bool is_time_up = ++launch->ticks_since_exit > (is_run ? RUN_LEFTOVER_TICKS : GRACE_TICKS);
    unsigned count = processes_signal(&launch->processes, 0);

    if (count > 0 && !is_time_up && !launch->pool->is_stopping)
        return;
    if (count > 0)
        g_printerr("commfault: %s %u of the job's processes, which outlived its launch command\n",
                   is_run ? "not waiting for" : "ending", count);
    if (count > 0 && !is_run)
        processes_kill_all(&launch->processes);
    finish(launch);
}

static void look_at_ranks(struct launch *launch, gint64 now)
{
    enum {
        LOOK_TO_PAUSE_RATIO = 20
    };
    g_autoptr(GPtrArray) paths = ledger_paths_in(launch->end.folder);
    enum job_state state = hang_watch_look(&launch->watch, paths);

    launch->end.has_timed_out = state == JOB_HAS_TIMED_OUT;
    launch->end.was_busy = hang_watch_sees_calls(&launch->watch);
    if (state != JOB_GOES_ON)
        stop(launch,
             text_of(state == JOB_IS_STUCK ? STOOD_STILL : "The job was stopped at its timeout."));
    launch->next_look = now + (g_get_monotonic_time() - now) * LOOK_TO_PAUSE_RATIO;
}

static void check_launch(struct launch *launch)
{
    const Task *task = launch->end.task;
    gint64 now = g_get_monotonic_time();

    hang_watch_tick(&launch->watch);
    if (launch->pool->campaign->mode == MODE_RUN && launch->processes.launcher &&
        !launch->end.unobserved)
        launch->end.unobserved =
            find_unobserved_program(launch->processes.launcher, launch->observed);
    if (launch->ticks_since_exit) {
        wait_for_leftovers(launch);
    } else if (launch->ticks_since_stop) {
        if (++launch->ticks_since_stop == GRACE_TICKS / 2 && launch->end.ending_text)
            g_subprocess_send_signal(launch->process, SIGTERM);
        if (launch->ticks_since_stop > GRACE_TICKS)
            processes_kill_all(&launch->processes);
    } else if (launch->pool->is_stopping) {
        stop(launch, NULL);
    } else if (task->is_serving) {
        launch->watch.facts.age = 0; /* each forked scenario has a timeout of its own */
    } else if ((task->scenario->rule || task->timeout > 0) && now >= launch->next_look) {
        look_at_ranks(launch, now);
    }
}

/* Stops the jobs and commfault together, until the shell lets it go on. */
static void pause_all(const struct pool *pool)
{
    EACH (struct launch *, launch, pool->running)
        processes_signal(&launch->processes, SIGSTOP);
    raise(SIGSTOP);
    EACH (struct launch *, launch, pool->running)
        processes_signal(&launch->processes, SIGCONT);
}

static gboolean on_tick(void *data)
{
    const struct pool *pool = data;

    if (signal_watch_take_pause())
        pause_all(pool);
    /* Backwards, because a launch that finishes leaves the list. */
    for (guint index = pool->running->len; index-- > 0;)
        check_launch(g_ptr_array_index(pool->running, index));
    return G_SOURCE_CONTINUE;
}

/* What such a test leaves running, such as a server for later tests, is none of our business. */
static bool is_test_without_mpi(const struct launch *launch)
{
    if (!launch->pool->campaign->acts_as_test || launch->ticks_since_stop)
        return false;
    g_autoptr(GPtrArray) ledgers = ledger_paths_in(launch->end.folder);
    g_autoptr(GPtrArray) records = launch_records_in(launch->end.folder);
    return ledgers->len == 0 && records->len == 0;
}

static void on_exit_of_launcher(GObject *source, GAsyncResult *result, void *data)
{
    struct launch *launch = data;
    GSubprocess *process = G_SUBPROCESS(source);

    g_subprocess_wait_finish(process, result, NULL);
    launch->processes.launcher = 0;
    launch->end.seconds = launch->watch.facts.age;
    if (!launch->ticks_since_stop && g_subprocess_get_if_exited(process)) {
        int status = launch->end.exit_status = g_subprocess_get_exit_status(process);
        launch->end.ending = status ? ENDING_FAILURE : ENDING_SUCCESS;
        launch->end.ending_text = text_printf("The launch command exited with status %d.", status);
    } else if (!launch->ticks_since_stop) {
        launch->end.exit_signal = g_subprocess_get_term_sig(process);
        launch->end.ending_text =
            text_printf("The launch command died of signal %d.", launch->end.exit_signal);
    }
    if (is_test_without_mpi(launch)) {
        finish(launch);
    } else if (launch->end.exit_status >= 0 && !launch->pool->is_stopping &&
               !task_runs_workload(launch->end.task)) {
        wait_for_leftovers(launch);
    } else {
        processes_kill_all(&launch->processes);
        finish(launch);
    }
}

/* Runs in the child before the exec. Only a job whose output is shown stays in the terminal's
 * foreground. The SIGTERM makes the launcher end its ranks even if commfault itself dies of
 * SIGKILL. */
static void prepare_child(void *is_in_foreground)
{
    if (!is_in_foreground)
        setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static GSubprocess *spawn(struct launch *launch, bool shares_machine, GError **error)
{
    const Campaign *campaign = launch->pool->campaign;
    const Task *task = launch->end.task;
    bool shows_output =
        !task->is_replay &&
        (campaign->mode == MODE_RUN || (campaign->acts_as_test && !task->scenario->fault_free_run));
    g_autofree char *log = g_build_filename(launch->end.folder, LAUNCH_LOG, NULL);
    g_autoptr(GPtrArray) argv = g_ptr_array_copy(task->command, NULL, NULL);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        shows_output ? G_SUBPROCESS_FLAGS_STDIN_INHERIT | G_SUBPROCESS_FLAGS_INHERIT_FDS
                     : G_SUBPROCESS_FLAGS_STDERR_MERGE);

    if (!launch_folder_prepare(launch->end.folder, error))
        return NULL;
    if (!shows_output)
        g_subprocess_launcher_set_stdout_file_path(launcher, log);
    launch->end.environment = launch_environment(campaign, task, launch->end.folder,
                                                 launch->processes.token, shares_machine);
    g_subprocess_launcher_set_environ(launcher, launch->end.environment);
    g_subprocess_launcher_set_child_setup(launcher, prepare_child, GINT_TO_POINTER(shows_output),
                                          NULL);
    g_ptr_array_add(argv, NULL);
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)argv->pdata, error);
}

static void start(struct pool *pool, Task *task, bool shares_machine)
{
    const Campaign *campaign = pool->campaign;
    struct launch *launch = g_new(struct launch, 1);
    g_autoptr(GError) error = NULL;

    *launch = (struct launch){.pool = pool,
                              .end = {task, launch_folder(campaign->output, task->scenario->id),
                                      .ending = ENDING_FAILURE, .exit_status = -1},
                              .processes = launch_processes_new(),
                              .memory = shared_memory_new(),
                              .observed = g_hash_table_new(NULL, NULL)};
    launch->watch =
        hang_watch_new(task, campaign->uses_valgrind, &launch->processes, launch->memory);
    g_ptr_array_add(pool->running, launch);
    launch->process = spawn(launch, shares_machine, &error);
    if (!launch->process) {
        launch->end.ending_text = text_printf("%s.", error->message);
        finish(launch);
        return;
    }
    const char *pid = g_subprocess_get_identifier(launch->process);
    /* GLib has no pid for a process that has already ended. */
    launch->processes.launcher = pid ? (pid_t)g_ascii_strtoll(pid, NULL, 10) : 0;
    g_subprocess_wait_async(launch->process, NULL, on_exit_of_launcher, launch);
}

/* Without -j, the running launches together get no more ranks than there are cores. The workload's
 * ranks spend most of their short lives asleep, so many of them share a core. */
guint launches_at_once(const Campaign *campaign, const Task *task)
{
    enum {
        WORKLOAD_RANKS_PER_CORE = 20,
        MOST_LAUNCHES_BEYOND_CORES = 8
    };
    guint cores = g_get_num_processors();

    if (campaign->jobs || !task->rank_count)
        return MAX(campaign->jobs, 1);
    if (!task_runs_workload(task) || campaign->uses_valgrind)
        return MAX(cores / task->rank_count, 1);
    return CLAMP(cores * WORKLOAD_RANKS_PER_CORE / task->rank_count, 1,
                 cores + MOST_LAUNCHES_BEYOND_CORES);
}

static bool has_room(const struct pool *pool, const Task *task)
{
    guint most = launches_at_once(pool->campaign, task);

    EACH (const struct launch *, launch, pool->running)
        most = MIN(most, launches_at_once(pool->campaign, launch->end.task));
    return pool->running->len < most;
}

bool launch_all(const Campaign *campaign, const GPtrArray *tasks, launch_callback *done,
                void *context)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    struct pool pool = {campaign, done, context, running, false};
    guint ticker = g_timeout_add(TICK_MS, on_tick, &pool);
    struct signal_watch watch;

    signal_watch_begin(&watch, &pool.is_stopping);
    for (guint next = 0; running->len > 0 || (next < tasks->len && !pool.is_stopping);) {
        Task *task = next < tasks->len && !pool.is_stopping ? g_ptr_array_index(tasks, next) : NULL;
        if (task && task->is_put_off) {
            next++;
        } else if (task && has_room(&pool, task)) {
            start(&pool, task, campaign->mode != MODE_RUN && launches_at_once(campaign, task) > 1);
            next++;
        } else {
            g_main_context_iteration(NULL, true);
        }
    }
    signal_watch_end(&watch);
    g_source_remove(ticker);
    return !pool.is_stopping;
}

Report *launch_judge(const Campaign *campaign, const struct launch_end *end)
{
    const Scenario *planned = end->task->scenario;
    Report *result = judge_scenario(
        planned, &(struct evidence){end->ledger_paths, end->ending, end->ending_text,
                                    campaign->uses_valgrind ? end->folder : NULL,
                                    end->has_timed_out, end->was_busy, MAX(end->exit_status, 0),
                                    false, end->task->control_paths});
    Scenario *scenario = result_scenario(result);

    if (campaign->acts_as_test) {
        scenario->exit_status = MAX(end->exit_status, 0);
        scenario->exit_signal = end->exit_signal;
    }
    if (campaign->mode == MODE_AUDIT && end->exit_status == WORKLOAD_UNAVAILABLE) {
        entity_unref(result);
        return result_without_run(planned, OUTCOME_NOT_REACHED,
                                  "This Open MPI fails the call here even without a fault.");
    }
    for (enum site site = 0; site < SITE_COUNT; site++) {
        if (task_skips_known_places(campaign, end->task, site))
            texts_add_once(result->limits, text_of(SKIPS_KNOWN_PLACES));
    }
    if (end->has_timed_out)
        scenario->replay = task_replay_with_timeout(campaign, end->task);
    if (scenario->outcome == OUTCOME_ERROR && end->folder)
        scenario->output = launch_log_tail(end->folder);
    return result;
}
