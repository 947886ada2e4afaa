/* The tracked objects. Each has a ledger record, and a struct object with the same slot
 * number for the state that only the shim needs. Further handles and imbalances use the struct
 * too. */
#pragma once

#include "preload/base/ledger_writer.h"
#include "preload/model/store.h"

enum {
    STORED_HOLDER_KINDS = HOLDER_LIBRARY + 1,
    DEAD_HANDLE_BITS = 15,
};

struct object {
    struct entry entry;
    struct ledger_event *record;
    uint32_t slot;
    uint32_t pins; /* the shim's own references: a dead object is kept while there are any */
    int32_t holder_counts[STORED_HOLDER_KINDS];
    int32_t reported_excess; /* count minus holders, as already accounted for */
    union {
        int32_t
            unconfirmed_contacts; /* a proc's first contacts, each of which may have retained it */
        int32_t pending_requests; /* on a communicator, at its last check */
        int32_t injected_error;   /* of a request; see faults/internal_requests.c */
    };
    uint32_t variable;   /* a hash of where the program received the handle */
    uint32_t handles;    /* the newest further handle; they form a ring */
    uint32_t imbalances; /* the newest imbalance record; they form a chain */
    uint32_t older;      /* for a handle or an imbalance: its neighbours */
    uint32_t newer;
    uint32_t next_to_check;
    uint32_t next_to_scan;
    uint32_t birth_number; /* see model/birth_numbers.h */
    uint32_t birth_site;
    uint32_t release_stack; /* where the program freed its last handle; 0 while it has one */
    union {
        /* While it is queued for a scan: the number of the thread whose call queued it, or 0 if
         * that happened outside any call. */
        uint32_t thread;
        uint32_t death_stack;
        uint32_t injected_fault;
    };
    bool is_listed : 1;         /* object_find can find it by its address */
    bool needs_check : 1;       /* marked for a check of its count */
    bool procs_are_counted : 1; /* its procs have been counted */
    bool is_queued : 1;         /* queued for the scan at the end of a call */
    bool is_nonblocking : 1;    /* part of a nonblocking creation that is under way */
    bool is_frozen : 1;         /* its record is final */
    bool was_misused : 1;
    bool is_kept_alive : 1;  /* it has a RECORD_KEPT_ALIVE */
    bool is_dead_handle : 1; /* the program must not pass its address to MPI */
    /* These two are for the classes of which only handles are followed. */
    bool is_destroyed : 1;
    bool was_freed_by_mpi : 1;  /* so the number of the program's handles is not certain */
    bool is_point_to_point : 1; /* a request of the PML's */
    bool is_abandoned : 1;      /* a request that the program has freed, perhaps while pending */
    union {
        struct unresolved_group *unresolved_group;
        struct creation *creation;
        uint64_t death_serial;
        int (*real_free)(void **request);
    };
};

extern struct object_table {
    struct object *chunks[LEDGER_MAX_CHUNKS];    /* all objects, by their slot in the ledger */
    uint8_t dead_handles[1 << DEAD_HANDLE_BITS]; /* how many have each hash of an address */
} object_table;

static inline uint8_t *dead_handle_counter(const void *handle)
{
    return &object_table
                .dead_handles[(uintptr_t)handle * GOLDEN_MULTIPLIER >> (64 - DEAD_HANDLE_BITS)];
}

/* Needs no lock. It is true for every dead handle, and for a few others. */
static inline bool handle_may_be_dead(const void *handle)
{
    return __atomic_load_n(dead_handle_counter(handle), __ATOMIC_RELAXED);
}

#define EACH_IN(item, list)                                                                        \
    for (struct object *item = (void *)(list).first; item; item = (void *)item->entry.next)

/* Leaves out the requests. */
#define EACH_OBJECT(object) EACH_IN (object, store.objects)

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

/* Whether the real object is alive, so that its memory may be read. */
static inline bool object_is_readable(const struct object *object)
{
    return object->is_listed && !object_has(object, FLAG_DEAD) &&
           !class_is_handle_only(object_class(object));
}

static inline bool object_has_holders(const struct object *object)
{
    for (unsigned kind = 0; kind < STORED_HOLDER_KINDS; kind++) {
        if (object->holder_counts[kind])
            return true;
    }
    return false;
}

static inline void *object_address(const struct object *object)
{
    return entry_address(&object->entry);
}

/* Reserves a record and its struct object. The caller publishes the record and lists the object. */
struct object *object_reserve(enum object_class class);

/* Makes the object findable by this address, replacing any object that was listed under it. */
void object_list(struct object *object, const void *address);
void object_unlist(struct object *object);

/* Has no effect on an object that is not listed. */
void object_set_dead_handle(struct object *object, bool is_dead);

/* Finds an object that MPI_Finalize has taken off the list, by searching the whole ledger. */
struct object *object_find_unlisted(enum object_class class, const void *address);

/* Returns NULL for an unknown address. The result may be dead. `class` matters only where just
 * handles are followed: the other classes share one key space, so any of them finds an object of
 * any other. */
struct object *object_find(enum object_class class, const void *address);

/* Like object_find, but returns NULL unless the object is of exactly this class. */
struct object *object_find_exact(enum object_class class, const void *address);

static inline struct object *object_pin(struct object *object)
{
    if (object)
        object->pins++;
    return object;
}

/* Drops one pin, and removes the object if it is dead and that was the last. Accepts NULL. */
void object_unpin(struct object *object);

/* The number of processes in a group; 0 for any address that is not a live group. */
int live_group_size(const void *address);

/* Call this when the count or the holders may have changed. The next check then compares the
 * two. */
void object_mark_for_check(struct object *object);

/* Takes an object that is marked for a check, or returns NULL. The caller must unpin the result. */
struct object *object_take_next_to_check(void);
