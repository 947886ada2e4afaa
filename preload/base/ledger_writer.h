/* Creates this process's ledger file and adds records to it. The format is in
 * common/ledger_format.h. */
#pragma once

#include <stdbool.h>

#include "inject/calls.h"
#include "preload/base/state.h"

enum {
    LEDGER_CHUNK_SLOTS = 1 << 14,
    LEDGER_MAX_CHUNKS = 1 << 18,
    LEDGER_STAMPED_SLOTS = 128,
    LEDGER_STAMPS = 1 << 12,
};

/* The file as it is mapped. The header is NULL until ledger_open has succeeded. */
extern struct ledger_mapping {
    struct ledger_header *header;
    uint64_t stamps[LEDGER_STAMPS];
    union ledger_record *chunks[LEDGER_MAX_CHUNKS];
} ledger;

/* Warns and returns false when no file can be made. */
bool ledger_open(const char *folder);
const char *ledger_folder(void);

/* For a forked child: copies the ledger into this empty file, and from then on writes there. */
bool ledger_move_to(const char *path);

/* Returns the slot of a zeroed record of type RECORD_FREE. Fill it and then publish it, so that a
 * reader never sees half a record. It never fails: a file that cannot grow is marked incomplete,
 * and the ledger continues in memory only. */
uint32_t ledger_reserve(void);
void ledger_release(uint32_t slot);

static inline union ledger_record *ledger_record(uint32_t slot)
{
    return &ledger.chunks[slot / LEDGER_CHUNK_SLOTS][slot % LEDGER_CHUNK_SLOTS];
}

static inline struct ledger_event *ledger_event(uint32_t slot)
{
    return &ledger_record(slot)->event;
}

/* No record among the LEDGER_STAMPED_SLOTS around this slot was published after this serial number.
 */
static inline uint64_t *ledger_stamp(uint32_t slot)
{
    return &ledger.stamps[slot / LEDGER_STAMPED_SLOTS % LEDGER_STAMPS];
}

static inline void ledger_publish(uint32_t slot, enum record_type type)
{
    *ledger_stamp(slot) = ledger.header->serial;
    __atomic_store_n(&ledger_record(slot)->type, type, __ATOMIC_RELEASE);
}

uint32_t ledger_add_event(enum record_type type, const struct ledger_event *event);
uint32_t ledger_add_text(const char *text);
uint32_t ledger_add_frames(const uint64_t *frames, size_t count);
/* Copies the frames of `inner` into a chain that goes on with `outer`. */
uint32_t ledger_join_frames(uint32_t inner, uint32_t outer);
void ledger_release_chain(uint32_t slot);

/* Returns the slot of the text that holds the function's name, or 0 if `spec` is NULL. */
uint32_t ledger_call_name(const struct call_spec *spec);

/* Enters the state LEDGER_FINALIZED. Releasing the lock then seals the ledger. */
void ledger_finalize(void);

/* Stores a checksum of the whole ledger. It is valid until the lock is next acquired. */
void ledger_seal(void);
