/* Reads a ledger, the file that the shim writes for one process. It may be damaged or still being
 * written, so every reference from one record to another is checked. */
#pragma once

#include "common/ledger_format.h"
#include "reports/model/model.h"
#include "src/readers/result_type.h"

typedef struct {
    struct ledger_header header;
    GBytes *bytes;
    const union ledger_record *records;
    GHashTable *modules;                       /* struct ledger_module, by module number */
    GHashTable *stacks;                        /* a cache of the symbolized stacks, by slot */
    uint32_t first_of_type[RECORD_TYPE_COUNT]; /* slots */
    uint32_t *next_of_type;                    /* by slot */
    GPtrArray *scopes;                         /* each RECORD_SCOPE, in the order of time */
} Ledger;

/* Returns the paths of the folder's ledgers, sorted by job and rank. The list is empty if the
 * folder does not exist. */
GPtrArray *ledger_paths_in(const char *folder);
void ledger_paths_sort(GPtrArray *paths);

/* Reads only the header. For a file that is not a ledger, zeroes it and returns false. */
bool ledger_peek(const char *path, struct ledger_header *header);

Ledger *ledger_load(const char *path, GError **error);
Ledger *ledger_parse(GBytes *bytes, GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

/* Returns NULL unless the slot holds a record of that type. */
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

/* The module that a RECORD_MODULE describes. */
static inline const struct ledger_module *ledger_module(const struct ledger_event *event)
{
    return &((const union ledger_record *)event)->module;
}

/* Whether the call in which the fault fired has ended, with an error or with success. */
static inline bool fault_is_resolved(const struct ledger_event *fault)
{
    return fault->flags & (FLAG_REPORTED | FLAG_SWALLOWED);
}

/* Whether the process aborted or exited without finalizing. */
static inline bool ledger_shows_exit(const Ledger *ledger)
{
    return ledger->header.state == LEDGER_ABORTED || ledger->header.state == LEDGER_EXITED;
}

/* Returns the next record of the type after `previous`, or the first if `previous` is NULL. */
const struct ledger_event *ledger_next(const Ledger *ledger, const struct ledger_event *previous,
                                       enum record_type type);

#define EACH_EVENT(event, ledger, type)                                                            \
    for (const struct ledger_event *event = NULL; (event = ledger_next(ledger, event, type));)

/* Returns the interned text that starts at the slot, or NULL if there is none. */
const char *ledger_text(const Ledger *ledger, uint32_t slot);

/* Returns the stack at the slot as a list of Frame, which the ledger owns. The list is empty if the
 * slot has no stack. */
const GPtrArray *ledger_stack(const Ledger *ledger, uint32_t slot);

/* Returns the name of the scope that the call with this serial number was in, or NULL. */
const char *ledger_scope_at(const Ledger *ledger, guint64 serial);

/* Appends the words of the process's command line. */
void ledger_read_command(const Ledger *ledger, GPtrArray *words);

/* Returns the frames at a run-time address that Valgrind reported in the module, or NULL if the
 * ledger does not list that module. */
const GPtrArray *ledger_frames_in(const Ledger *ledger, const char *module_path, guint64 address);

enum result_type ledger_result_type(const Ledger *ledger, const Frame *frame);

/* The variable of the frame's function that a RECORD_HOLDING is about, or NULL. */
const char *ledger_variable(const Ledger *ledger, const Frame *frame,
                            const struct ledger_event *holding);

/* Returns the class's interned name, or NULL for CLASS_NONE. */
const char *class_name(unsigned class);

/* Returns the interned path of the first module with this role whose file name has this prefix, or
 * NULL. */
const char *ledger_module_path(const Ledger *ledger, enum module_role role, const char *prefix);

/* Returns about `most` addresses of a chain at the most. Each is a list of Frame: the function at
 * that address comes last, after any that were inlined into it. */
GPtrArray *ledger_addresses(const Ledger *ledger, uint32_t slot, guint most);

/* Whether the process ran the audit's workload. */
bool ledger_is_of_workload(const Ledger *ledger);
