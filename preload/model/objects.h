/* The table of tracked objects. Each has a ledger record and, at the same slot, this companion. */
#pragma once

#include "preload/base/arena.h"
#include "preload/base/ledger_writer.h"

enum {
    HELD_KINDS = HOLDER_LIBRARY + 1
};

struct object {
    uintptr_t key; /* disguised, or Memcheck would find every leaked object reachable from here */
    struct ledger_event *record;
    uint32_t slot;
    uint32_t pins; /* the shim's own references: a dead object is kept while there are any */
    int32_t held[HELD_KINDS];
    int32_t reported_excess;      /* the part of the count that is known to have no holder */
    int32_t unconfirmed_contacts; /* a proc's first contacts, each of which may have retained it */
    uint32_t variable;            /* a hash of where the program received the handle */
    uint32_t handles;             /* the newest further handle; they form a ring */
    uint32_t imbalances;          /* the newest imbalance record; they form a chain */
    uint32_t older;               /* for a handle or an imbalance: its neighbours */
    uint32_t newer;
    uint32_t next_to_check;
    union {
        uint32_t thread; /* while unsettled: that of the call it was born in; otherwise 0 */
        uint32_t death_stack;
    };
    bool is_listed : 1;      /* found by its address */
    bool needs_check : 1;    /* due for a look at its count */
    bool is_scanned : 1;     /* its procs have been counted */
    bool is_queued : 1;      /* due for a look at its fields */
    bool is_nonblocking : 1; /* part of a nonblocking construction that is under way */
    bool is_frozen : 1;      /* its record is final */
    bool was_misused : 1;
    union {
        struct unresolved_group *unresolved_group;
        struct creation *creation;
        uint64_t death_serial;
    };
    struct object *next_in_bucket;
    struct object *prev; /* among the listed ones */
    struct object *next;
};

extern struct object_table {
    struct object *first;                     /* of the listed objects */
    struct object *chunks[LEDGER_MAX_CHUNKS]; /* all objects, by their slot in the ledger */
} object_table;

#define EACH_OBJECT(object)                                                                        \
    for (struct object *object = object_table.first; object; object = object->next)

static inline struct object *object_at(uint32_t slot)
{
    return &object_table.chunks[slot / LEDGER_CHUNK_SLOTS][slot % LEDGER_CHUNK_SLOTS];
}

static inline enum object_class object_class(const struct object *object)
{
    return object->record->kind;
}

static inline bool object_has(const struct object *object, unsigned flags)
{
    return object->record->flags & flags;
}

/* Whether Open MPI's memory behind it may be read. */
static inline bool object_is_readable(const struct object *object)
{
    return object->is_listed && !object_has(object, FLAG_DEAD) &&
           !class_is_handle_only(object_class(object));
}

void *object_address(const struct object *object);

/* A record with a companion, neither published nor listed. */
struct object *object_reserve(enum object_class class);

/* Lists it under the address, in place of any object that was there before. */
void object_list(struct object *object, const void *address);
void object_unlist(struct object *object);

/* NULL when unknown. The result may be dead. Objects whose births are hooked share one space of
 * addresses, in which any of their classes finds any other. */
struct object *object_find(enum object_class class, const void *address);

/* As above, but only one of exactly this class. */
struct object *object_find_exact(enum object_class class, const void *address);

static inline struct object *object_pin(struct object *object)
{
    if (object)
        object->pins++;
    return object;
}

/* Removes a dead object that nothing else pins. Takes NULL. */
void object_unpin(struct object *object);

/* The number of processes in a group; 0 for any address that is not a live group. */
int live_group_size(const void *address);

size_t objects_listed(void);

void object_add_to_check_list(struct object *object);

/* Its count or its holders may have changed, so the next check is to compare the two. */
static inline void object_mark_for_check(struct object *object)
{
    if (!object->needs_check)
        object_add_to_check_list(object);
}

/* NULL when none is left. The caller must unpin the result. */
struct object *object_take_next_to_check(void);
