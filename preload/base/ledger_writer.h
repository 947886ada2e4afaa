/* Writes the ledger of ledger/format.h. */
#pragma once

#include <stdbool.h>

#include "inject/calls.h"
#include "preload/base/state.h"

enum {
    LEDGER_CHUNK_SLOTS = 1 << 14,
    LEDGER_MAX_CHUNKS = 1 << 18,
};

/* The file as it is mapped. The header is NULL until ledger_open has succeeded. */
extern struct ledger_mapping {
    struct ledger_header *header;
    union ledger_record *chunks[LEDGER_MAX_CHUNKS];
} ledger;

/* Warns and returns false when no file can be made. */
bool ledger_open(const char *folder);
const char *ledger_folder(void);

/* After a fork: goes on in a copy, open as `file`, and leaves the original to the parent. */
int ledger_copy(const char *name);
void ledger_move_to(int file);

/* A zeroed record of type RECORD_FREE. Fill it and then publish it, so that a reader never sees
 * half of one. Never fails: when the file cannot grow, it is marked incomplete and left behind. */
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

static inline void ledger_publish(uint32_t slot, enum record_type type)
{
    __atomic_store_n(&ledger_record(slot)->type, type, __ATOMIC_RELEASE);
}

uint32_t ledger_add_event(enum record_type type, const struct ledger_event *event);
uint32_t ledger_add_text(const char *text);
uint32_t ledger_add_frames(const uint64_t *frames, size_t count);
void ledger_release_chain(uint32_t slot);

/* 0 for NULL. */
uint32_t ledger_call_name(const struct call_spec *spec);

/* Stores a checksum, which holds until the guard is entered again. */
void ledger_seal(void);
