#include "preload/context_ids.h"

#include <sys/param.h>

#include "preload/guard.h"
#include "preload/layout.h"
#include "preload/objects.h"
#include "preload/stacks.h"

static long live_communicators;
static long warning_level; /* 0: no warning is due */
static bool has_warned;

void context_ids_start(void)
{
    const char *level = getenv("COMMFAULT_WARN_AT");

    /* Some PMLs allow billions, but memory and Fortran handles give out long before. */
    warning_level =
        level ? strtol(level, NULL, 10) : MIN(layout_context_id_limit(), UINT16_MAX) / 2;
}

static const struct ledger_event *leading_site(uint32_t *count)
{
    size_t size = ledger->slots * sizeof(uint32_t);
    uint32_t *counts = arena_alloc(size);
    const struct ledger_event *leader = NULL;

    *count = 0;
    EACH (object) {
        const struct ledger_event *record = object->record;
        if (object_class(object) == CLASS_COMMUNICATOR && object_is_readable(object) &&
            ++counts[record->stack] > *count) {
            *count = counts[record->stack];
            leader = record;
        }
    }
    arena_free(counts, size);
    return leader;
}

void context_ids_count(int change)
{
    char caller[512];
    uint32_t count;

    live_communicators += change;
    if (has_warned || warning_level <= 0 || live_communicators < warning_level)
        return;
    has_warned = true;
    const struct ledger_event *leader = leading_site(&count);
    if (!leader)
        return;
    const struct ledger_chain *call = leader->call ? &ledger_record(leader->call)->chain : NULL;
    stack_describe_caller(leader->stack, caller, sizeof caller);
    shim_warn("rank %d has %ld live communicators, and context ids run out at %u. %u of them come "
              "from %.*s in %s. For the source lines, run: commfault report %s",
              ledger->rank, live_communicators, layout_context_id_limit(), count,
              call ? call->length : 8, call ? call->text : "Open MPI", caller, ledger_folder());
}
