/* Reads a ledger. It may be damaged, or still being written, so every link is checked. */
#pragma once

#include "ledger/format.h"
#include "reports/model/model.h"

typedef struct {
    struct ledger_header header;
    GBytes *bytes;
    const union ledger_record *records;
    GHashTable *modules; /* records, by number */
    GHashTable *stacks;  /* by slot */
} Ledger;

/* Sorted by job and rank. Empty for a folder that does not exist. */
GPtrArray *ledger_paths_in(const char *folder);
void ledger_paths_sort(GPtrArray *paths);

/* False for a file that is not a ledger. */
bool ledger_peek(const char *path, struct ledger_header *header);

Ledger *ledger_load(const char *path, GError **error);
Ledger *ledger_parse(GBytes *bytes, GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* NULL unless the slot holds a record of that type. */
static inline const struct ledger_event *ledger_event(const Ledger *ledger, uint32_t slot,
                                                      enum record_type type)
{
    bool exists = slot >= LEDGER_FIRST_SLOT && slot < ledger->header.slots;

    return exists && ledger->records[slot].type == type ? &ledger->records[slot].event : NULL;
}

static inline uint32_t ledger_slot(const Ledger *ledger, const struct ledger_event *event)
{
    return (uint32_t)((const union ledger_record *)event - ledger->records);
}

/* The call in which the fault fired has ended, whatever its result. */
static inline bool fault_is_resolved(const struct ledger_event *fault)
{
    return fault->flags & (FLAG_REPORTED | FLAG_SWALLOWED);
}

/* The process ended itself without finalizing. */
static inline bool ledger_shows_exit(const Ledger *ledger)
{
    return ledger->header.state == LEDGER_ABORTED || ledger->header.state == LEDGER_EXITED;
}

/* The next record of the type after `previous`, or the first for NULL. */
const struct ledger_event *ledger_next(const Ledger *ledger, const struct ledger_event *previous,
                                       enum record_type type);

#define EACH_EVENT(event, ledger, type)                                                            \
    for (const struct ledger_event *event = NULL; (event = ledger_next(ledger, event, type));)

/* NULL for none. */
const char *ledger_text(const Ledger *ledger, uint32_t slot);

/* Of Frame, owned by the ledger; empty for none. */
const GPtrArray *ledger_stack(const Ledger *ledger, uint32_t slot);

/* The frames at an address that Valgrind saw in the module; NULL if the ledger does not know it. */
const GPtrArray *ledger_frames_in(const Ledger *ledger, const char *module_path, guint64 address);

/* NULL for CLASS_NONE. */
const char *class_name(unsigned class);
enum object_class class_from_name(const char *name);
