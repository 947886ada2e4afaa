#include "src/engine/watch/hang_watch.h"

#include "src/engine/watch/rank_headers.h"

#define CERTAIN_WAIT_SECONDS 2.0
#define DEADLOCK_SECONDS 10.0
#define RECENT_SECONDS 0.5

struct polling {
    guint32 count;
    gint64 last_rise;
};

struct standstill standstill_new(bool only_calls_mpi, bool uses_valgrind,
                                 const struct launch_processes *launch, SharedMemory *memory)
{
    enum {
        VALGRIND_SLOWDOWN = 10
    };

    return (struct standstill){.scale = (only_calls_mpi ? 0.2 : 1) *
                                        (uses_valgrind ? VALGRIND_SLOWDOWN : 1),
                               .only_calls_mpi = only_calls_mpi,
                               .quiescence = {launch, only_calls_mpi, memory}};
}

static bool is_in_failed_call(const struct ledger_header *header)
{
    return header->fired_rules && header->call && header->call_serial == header->fault_serial;
}

/* Whether some rank waits in a collective step that another rank has failed and left. Such a wait
 * can never end. */
static bool someone_is_abandoned(const GArray *headers)
{
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);

    EACH_HEADER (header, headers) {
        if (header->fault_creation && !is_in_failed_call(header))
            g_hash_table_add(left, GSIZE_TO_POINTER(header->fault_creation));
    }
    EACH_HEADER (header, headers) {
        if (rank_is_active(header) && header->call && !is_in_failed_call(header) &&
            g_hash_table_contains(left, GSIZE_TO_POINTER(header->creation)))
            return true;
    }
    return false;
}

/* Whether all ranks with the fault have left the failed call, while a rank without the fault, such
 * as a spawned child, is still making a communicator. */
static bool only_unfaulted_ranks_wait(const GArray *headers)
{
    bool has_unfaulted_rank = false;

    EACH_HEADER (header, headers) {
        if (rank_is_active(header) && is_in_failed_call(header))
            return false;
        has_unfaulted_rank |= rank_is_active(header) && !header->fired_rules && header->creation;
    }
    return has_unfaulted_rank;
}

static double seconds_since(const struct standstill *standstill, gint64 time)
{
    return (double)(g_get_monotonic_time() - time) / G_USEC_PER_SEC / standstill->scale;
}

/* Being inside an MPI call is not enough: the call may be writing a file, or running a callback. */
static bool is_waiting(struct standstill *standstill, const struct ledger_header *header)
{
    void *key = GSIZE_TO_POINTER(header->job + (guint64)header->rank);

    if (standstill->only_calls_mpi || header->state == LEDGER_STARTING)
        return true;
    if (!standstill->polling)
        standstill->polling = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!g_hash_table_contains(standstill->polling, key))
        g_hash_table_insert(standstill->polling, key, g_new0(struct polling, 1));
    struct polling *polling = g_hash_table_lookup(standstill->polling, key);
    if (polling->count != header->poll_count)
        *polling = (struct polling){header->poll_count, g_get_monotonic_time()};
    return seconds_since(standstill, polling->last_rise) < RECENT_SECONDS;
}

bool standstill_is_reached(struct standstill *standstill, GArray *headers)
{
    guint64 progress = ranks_progress(headers);
    bool has_fired = false;
    bool someone_is_active = standstill->only_calls_mpi;
    bool someone_works = false;
    bool has_unseen_threads = false;

    EACH_HEADER (header, headers) {
        has_fired |= header->fired_rules != 0;
        if (!rank_is_active(header))
            continue;
        someone_is_active = true;
        someone_works |= !is_waiting(standstill, header);
        /* While one thread waits, another may be computing what it waits for. */
        has_unseen_threads |=
            header->flags & LEDGER_THREAD_MULTIPLE && !header->call && !standstill->only_calls_mpi;
    }
    if (progress != standstill->progress)
        standstill->last_change = g_get_monotonic_time();
    if (progress != standstill->progress || someone_works || !has_fired)
        standstill->last_work = g_get_monotonic_time();
    standstill->progress = progress;
    standstill->is_quiescent = has_fired && quiescence_is_reached(&standstill->quiescence, headers);
    if (standstill->is_quiescent)
        return true;
    double quiet = seconds_since(standstill, standstill->last_work);
    return (quiet > CERTAIN_WAIT_SECONDS &&
            (someone_is_abandoned(headers) ||
             (standstill->only_calls_mpi && only_unfaulted_ranks_wait(headers)))) ||
           (quiet > DEADLOCK_SECONDS && someone_is_active && !has_unseen_threads);
}

bool standstill_sees_calls(const struct standstill *standstill)
{
    return seconds_since(standstill, standstill->last_change) < RECENT_SECONDS;
}

void standstill_clear(struct standstill *standstill)
{
    quiescence_clear(&standstill->quiescence);
    g_clear_pointer(&standstill->polling, g_hash_table_unref);
}
