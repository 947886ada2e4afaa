#include "src/engine/watch/idle_probe.h"

#include "inject/decide.h"
#include "src/engine/watch/rank_headers.h"

/* Some of Open MPI's callbacks run only in every eighth poll, and a step that sends nothing can
 * take a few polls of its own. */
enum {
    POLLS_IN_ROUND = 64
};

static bool is_in_sight(const struct idle_probe *probe, const GArray *headers)
{
    bool someone_is_active = false;

    EACH_HEADER (header, headers) {
        /* The launcher ends a job in which a rank has died, though perhaps only after a pause. */
        bool has_died = !rank_is_active(header) && header->state != LEDGER_FINALIZED;
        if (headers->len < header->size || header->flags & LEDGER_THREAD_MULTIPLE ||
            (has_died && probe->launch))
            return false;
        if (!probe->only_calls_mpi &&
            (headers->len != header->size || header->flags & LEDGER_UNSEEN_MESSAGES))
            return false;
        someone_is_active |= rank_is_active(header);
    }
    return someone_is_active;
}

/* Returns the threads that have polled throughout the round, or NULL if the round is not over. A
 * rank of the workload that has not polled at all may be asleep in a request to the launcher. */
static GHashTable *polling_threads(const struct idle_probe *probe, const GArray *headers)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    const struct ledger_header *earlier = (const void *)probe->earlier->data;

    EACH_HEADER (header, headers) {
        guint32 polls = header->poll_count - earlier->poll_count;
        /* Between its tests, a program may be doing anything. */
        if (header->test_count != earlier++->test_count)
            return NULL;
        if (polls >= POLLS_IN_ROUND)
            g_hash_table_add(threads, GINT_TO_POINTER(header->thread));
        else if (rank_is_active(header) && !(polls == 0 && probe->only_calls_mpi && probe->launch))
            return NULL;
    }
    return g_steal_pointer(&threads);
}

/* Returns 0 if one of the process's other threads is awake, and otherwise a number that changes
 * whenever one has been. */
static guint64 sleep_of_other_threads(pid_t process, GHashTable *polling)
{
    g_autoptr(GArray) threads = threads_of(process);
    guint64 sum = 1;

    for (guint index = 0; index < threads->len; index++) {
        pid_t thread = g_array_index(threads, pid_t, index);
        guint64 sleeps = 0;
        if (g_hash_table_contains(polling, GINT_TO_POINTER(thread)))
            continue;
        if (thread_state(thread, &sleeps) != 'S')
            return 0;
        sum += mix_bits(sleeps + (guint64)thread);
    }
    return sum;
}

static GArray *processes_to_watch(const struct idle_probe *probe, const GArray *headers)
{
    if (probe->launch)
        return processes_of_launch(probe->launch);
    GArray *ranks = g_array_new(false, false, sizeof(pid_t));
    EACH_HEADER (header, headers) {
        if (rank_is_active(header))
            g_array_append_val(ranks, header->pid);
    }
    return ranks;
}

/* Sums up everything but the polling itself. Returns 0 if something else is going on. */
static guint64 take_fingerprint(const struct idle_probe *probe, const GArray *headers,
                                GHashTable *polling)
{
    g_autoptr(GArray) processes = processes_to_watch(probe, headers);
    guint64 fingerprint = 0;

    EACH_HEADER (header, headers) {
        if (rank_is_active(header) && !processes_include(processes, header->pid))
            return 0;
        if (!probe->only_calls_mpi && maps_other_shared_memory(header->pid))
            return 0;
        if (probe->launch && !probe->fingerprint)
            shared_memory_add_rank(probe->memory, header->pid);
    }
    if (!probe->only_calls_mpi && !shared_memory_connects(probe->memory, headers->len))
        return 0;
    for (guint index = 0; index < processes->len; index++) {
        guint64 sleep = sleep_of_other_threads(g_array_index(processes, pid_t, index), polling);
        if (!sleep)
            return 0;
        fingerprint += sleep;
    }
    return fingerprint + shared_memory_checksum(probe->memory);
}

static void begin_round(struct idle_probe *probe, GArray *headers, guint64 fingerprint)
{
    idle_probe_clear(probe);
    probe->earlier = g_array_ref(headers);
    probe->repeats = fingerprint && fingerprint == probe->fingerprint ? probe->repeats + 1 : 0;
    probe->fingerprint = fingerprint;
}

/* The job is stuck if a whole round of polls on every rank has changed nothing. A round begins
 * just before a fingerprint is taken, so it takes three equal ones to enclose a whole round. */
bool idle_probe_look(struct idle_probe *probe, GArray *headers)
{
    if (!probe->earlier || probe->earlier->len != headers->len ||
        ranks_progress(probe->earlier) != ranks_progress(headers) || !is_in_sight(probe, headers)) {
        begin_round(probe, headers, 0);
        return false;
    }
    g_autoptr(GHashTable) polling = polling_threads(probe, headers);
    if (!polling)
        return false;
    begin_round(probe, headers, take_fingerprint(probe, headers, polling));
    return probe->repeats >= 2;
}

void idle_probe_clear(struct idle_probe *probe)
{
    g_clear_pointer(&probe->earlier, g_array_unref);
}
