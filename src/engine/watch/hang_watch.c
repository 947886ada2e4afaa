#include "src/engine/watch/hang_watch.h"

#include "src/engine/watch/rank_headers.h"

#define RECENT_SECONDS 0.5
#define LONGEST_TICK_SECONDS 0.1

struct polling {
    guint32 count;
    double last_rise;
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
        .probe = {launch, only_calls_mpi, memory},
        .last_tick = g_get_monotonic_time(),
        .polling = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void hang_watch_clear(struct hang_watch *watch)
{
    idle_probe_clear(&watch->probe);
    g_clear_pointer(&watch->facts.headers, g_array_unref);
    g_hash_table_unref(watch->polling);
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

/* A rank inside an MPI call may be writing a file or running a callback. It waits only if it polls.
 */
static bool is_waiting(struct hang_watch *watch, const struct ledger_header *header)
{
    void *key = GSIZE_TO_POINTER(header->job + (guint64)header->rank);

    if (watch->facts.only_calls_mpi || header->state == LEDGER_STARTING)
        return true;
    if (!g_hash_table_contains(watch->polling, key))
        g_hash_table_insert(watch->polling, key, g_new0(struct polling, 1));
    struct polling *polling = g_hash_table_lookup(watch->polling, key);
    if (polling->count != header->poll_count)
        *polling = (struct polling){header->poll_count, watch->facts.age};
    return polling->count && is_recent(watch, polling->last_rise);
}

enum job_state hang_watch_look(struct hang_watch *watch, const GPtrArray *ledger_paths)
{
    struct hang_facts *facts = &watch->facts;
    bool has_fired = false;
    bool someone_works = false;

    g_clear_pointer(&facts->headers, g_array_unref);
    facts->headers = read_headers(ledger_paths);
    EACH_HEADER (header, facts->headers) {
        has_fired |= header->fired_rules != 0;
        someone_works |= rank_is_active(header) && !is_waiting(watch, header);
    }
    guint64 progress = ranks_progress(facts->headers);
    if (progress != watch->progress)
        watch->last_call = facts->age;
    if (progress != watch->progress || someone_works || !has_fired)
        watch->last_work = facts->age;
    watch->progress = progress;
    facts->quiet_seconds = facts->age - watch->last_work;
    facts->is_idle = has_fired && idle_probe_look(&watch->probe, facts->headers);
    return hang_decide(facts);
}

bool hang_watch_sees_calls(const struct hang_watch *watch)
{
    return is_recent(watch, watch->last_call);
}
