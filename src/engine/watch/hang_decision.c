#include "src/engine/watch/hang_decision.h"

#include "src/engine/watch/rank_headers.h"

/* How long the ranks have to be quiet, if their ledgers show a wait that cannot end, and if not. */
#define ABANDONED_SECONDS 2.0
#define DEADLOCK_SECONDS 10.0

/* In MPI's start, the launcher lets a rank wait two seconds for a peer's missing data.
 * All are asleep meanwhile, so that idleness proves nothing after a fault there. */
#define LEAST_PATIENCE_IN_START 0.5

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

/* When only the launcher is left, the workload's results are complete, and it can be stopped. */
static bool may_be_deadlock(const struct hang_facts *facts)
{
    bool someone_is_active = facts->only_calls_mpi;

    EACH_HEADER (header, facts->headers)
        someone_is_active |= rank_is_active(header);
    return someone_is_active;
}

enum job_state hang_decide(const struct hang_facts *facts)
{
    double patience = facts->patience;
    bool is_idle = facts->is_idle;

    EACH_HEADER (header, facts->headers) {
        if (header->state == LEDGER_STARTING)
            patience = MAX(patience, LEAST_PATIENCE_IN_START);
        is_idle &= header->state != LEDGER_STARTING || !header->fired_rules;
    }
    double quiet = facts->quiet_seconds / patience;

    if (is_idle || (quiet > DEADLOCK_SECONDS && may_be_deadlock(facts)))
        return JOB_IS_STUCK;
    if (quiet > ABANDONED_SECONDS &&
        (someone_is_abandoned(facts->headers) ||
         (facts->only_calls_mpi && only_unfaulted_ranks_wait(facts->headers))))
        return JOB_IS_STUCK;
    return facts->timeout > 0 && facts->age > facts->timeout ? JOB_HAS_TIMED_OUT : JOB_GOES_ON;
}
