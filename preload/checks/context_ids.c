#include "preload/checks/context_ids.h"

#include <sys/param.h>

#include "inject/variables.h"
#include "preload/base/warn.h"
#include "preload/model/objects.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

static long live_communicators;
static long warning_level; /* 0: no warning is due */
static bool has_warned;

void context_ids_start(void)
{
    const char *level = variable_value(VARIABLE_WARN_AT);

    /* Some PMLs allow billions, but memory and Fortran handles give out long before. */
    warning_level =
        level ? strtol(level, NULL, 10) : MIN(layout_context_id_limit(), UINT16_MAX) / 2;
}

static const struct ledger_event *most_common_birth(uint32_t *count)
{
    size_t size = ledger.header->slots * sizeof(uint32_t);
    uint32_t *counts = arena_alloc(size);
    const struct ledger_event *most_common = NULL;

    *count = 0;
    EACH_OBJECT (object) {
        const struct ledger_event *record = object->record;
        if (object_class(object) == CLASS_COMMUNICATOR && object_is_readable(object) &&
            ++counts[record->stack] > *count) {
            *count = counts[record->stack];
            most_common = record;
        }
    }
    arena_free(counts, size);
    return most_common;
}

void context_ids_count(int change)
{
    char caller[512];
    uint32_t count;

    live_communicators += change;
    if (has_warned || warning_level <= 0 || live_communicators < warning_level)
        return;
    has_warned = true;
    const struct ledger_event *most_common = most_common_birth(&count);
    if (!most_common)
        return;
    const struct ledger_chain *call =
        most_common->call ? &ledger_record(most_common->call)->chain : NULL;
    stack_describe_caller(most_common->stack, caller, sizeof caller);
    shim_warn("rank %d has %ld live communicators, and context ids run out at %u. %u of them come "
              "from %.*s in %s. For the source lines, run: commfault report %s",
              ledger.header->rank, live_communicators, layout_context_id_limit(), count,
              call ? call->length : 8, call ? call->text : "Open MPI", caller, ledger_folder());
}

bool context_ids_note_failed_creation(void)
{
    if (live_communicators <= layout_context_id_limit() / 2 ||
        ledger.header->flags & LEDGER_OUT_OF_IDS)
        return false;
    ledger.header->flags |= LEDGER_OUT_OF_IDS;
    return true;
}
