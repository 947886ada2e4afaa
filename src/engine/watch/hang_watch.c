#include "src/engine/watch/hang_watch.h"

#include "common/workload.h"
#include "src/engine/watch/rank_activity.h"
#include "src/engine/watch/rank_headers.h"

#define RECENT_SECONDS 0.5
#define LONGEST_TICK_SECONDS 0.1

#define WINDOW_SECONDS 0.1

struct watched_rank {
    struct rank_activity activity;
    double last_poll;
};

struct hang_watch hang_watch_new(const Task *task, bool uses_valgrind,
                                 const struct launch_processes *launch, SharedMemory *memory)
{
    enum {
        VALGRIND_SLOWDOWN = 10
    };
    bool only_calls_mpi = task_runs_workload(task);

    return (struct hang_watch){
        .facts = {.timeout = task->timeout,
                  .patience = (only_calls_mpi ? 0.2 : 1) * (uses_valgrind ? VALGRIND_SLOWDOWN : 1),
                  .only_calls_mpi = only_calls_mpi},
        .fails_itself = task->case_flags & WORKLOAD_FAILS_ITSELF,
        .probe = {launch, only_calls_mpi, memory},
        .last_tick = g_get_monotonic_time(),
        .ranks = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void hang_watch_clear(struct hang_watch *watch)
{
    idle_probe_clear(&watch->probe);
    g_clear_pointer(&watch->facts.headers, g_array_unref);
    g_hash_table_unref(watch->ranks);
}

void hang_watch_tick(struct hang_watch *watch)
{
    gint64 now = g_get_monotonic_time();

    watch->facts.age +=
        MIN((double)(now - watch->last_tick) / G_USEC_PER_SEC, LONGEST_TICK_SECONDS);
    watch->last_tick = now;
}

static bool is_recent(const struct hang_watch *watch, double time)
{
    return watch->facts.age - time < RECENT_SECONDS * watch->facts.patience;
}

static struct watched_rank *watched(const struct hang_watch *watch,
                                    const struct ledger_header *header)
{
    void *key = GSIZE_TO_POINTER(header->job + (guint64)header->rank);

    if (!g_hash_table_contains(watch->ranks, key))
        g_hash_table_insert(watch->ranks, key, g_new0(struct watched_rank, 1));
    return g_hash_table_lookup(watch->ranks, key);
}

/* A rank inside an MPI call may be writing a file or running a callback. It waits only if it polls.
 */
static bool is_waiting(const struct hang_watch *watch, const struct ledger_header *header,
                       const struct watched_rank *rank)
{
    if (watch->facts.only_calls_mpi || header->state == LEDGER_STARTING)
        return true;
    return rank->last_poll > 0 && is_recent(watch, rank->last_poll) &&
           !rank->activity.has_worked_between_tests && !rank->activity.has_busy_thread;
}

/* The workload's ranks may be waiting for an answer from the launcher, or for a spawned job. */
static bool launcher_is_at_work(const struct hang_watch *watch, const GArray *processes)
{
    for (guint index = 0; watch->facts.only_calls_mpi && index < processes->len; index++) {
        pid_t process = g_array_index(processes, pid_t, index);
        bool is_rank = false;
        EACH_HEADER (header, watch->facts.headers)
            is_rank |= header->pid == process && header->state == LEDGER_RUNNING;
        if (!is_rank && process_has_waking_thread(process))
            return true;
    }
    return false;
}

/* A long transfer keeps the ranks polling too, but it changes their shared memory. */
static bool messages_move(struct hang_watch *watch)
{
    guint64 earlier = watch->memory_checksum;

    if (watch->facts.only_calls_mpi || watch->facts.quiet_seconds < 1)
        return false;
    watch->memory_checksum = shared_memory_checksum(watch->probe.memory);
    return watch->memory_checksum != earlier;
}

/* Adds the time since the last window to the quiet time, if the job could have gone on in it. */
static void close_window(struct hang_watch *watch)
{
    struct hang_facts *facts = &watch->facts;
    g_autoptr(GArray) processes =
        watch->probe.launch ? processes_of_launch(watch->probe.launch) : NULL;
    bool was_held_up = processes && launcher_is_at_work(watch, processes);
    bool someone_works = false;

    EACH_HEADER (header, facts->headers) {
        struct watched_rank *rank = watched(watch, header);
        bool is_local = !processes || processes_include(processes, header->pid);
        if (!rank_is_active(header))
            continue;
        if (is_local && processes && !rank->last_poll)
            shared_memory_add_rank(watch->probe.memory, header->pid);
        rank_activity_update(&rank->activity, header, is_local, MAX(facts->patience, 1));
        rank->last_poll = rank->activity.has_polled ? facts->age : rank->last_poll;
        watch->last_call = rank->activity.has_worked_between_tests ? facts->age : watch->last_call;
        was_held_up |= rank->activity.was_held_up;
        someone_works |= !is_waiting(watch, header, rank);
    }
    if (someone_works || messages_move(watch))
        facts->quiet_seconds = 0;
    else if (!was_held_up)
        facts->quiet_seconds += facts->age - watch->window_start;
    watch->window_start = facts->age;
}

enum job_state hang_watch_look(struct hang_watch *watch, const GPtrArray *ledger_paths)
{
    struct hang_facts *facts = &watch->facts;
    bool has_fired = watch->fails_itself;
    guint64 tests = 0;

    g_clear_pointer(&facts->headers, g_array_unref);
    facts->headers = read_headers(ledger_paths);
    EACH_HEADER (header, facts->headers) {
        has_fired |= header->fired_rules != 0;
        tests += header->test_count;
        rank_activity_note_poller(&watched(watch, header)->activity, header);
    }
    guint64 progress = ranks_progress(facts->headers);
    /* Without a fault, nothing tells a loop that waits from one that works. */
    if (progress != watch->progress || (!has_fired && tests != watch->tests))
        watch->last_call = facts->age;
    if (progress != watch->progress || !has_fired) {
        facts->quiet_seconds = 0;
        watch->window_start = facts->age;
    } else if (facts->age - watch->window_start >= WINDOW_SECONDS) {
        close_window(watch);
    }
    watch->progress = progress;
    watch->tests = tests;
    facts->is_idle = has_fired && idle_probe_look(&watch->probe, facts->headers);
    return hang_decide(facts);
}

bool hang_watch_sees_calls(const struct hang_watch *watch)
{
    return is_recent(watch, watch->last_call);
}

bool hang_watch_sees_polls(const struct hang_watch *watch, const struct ledger_header *rank)
{
    return watched(watch, rank)->activity.has_polled;
}
