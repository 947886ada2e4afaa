#include "preload/checks/quarantine.h"

#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/model/active_calls.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_OBJECTS = 256,
    MAX_BLOCKS = 1024,
    MAX_MISUSES = 1024,
};

struct quarantined_block {
    void *address;
    uint32_t free_stack;
};

/* The object at this_thread.expected_free, or NULL if that one is in the quarantine already. */
static _Thread_local struct object *expected_object;
static _Thread_local bool thread_keeps_blocks;
static bool is_enabled;
static struct object *quarantined_objects[MAX_OBJECTS];
static unsigned next_index;
static struct quarantined_block quarantined_blocks[MAX_BLOCKS];

void quarantine_start(bool sees_every_free)
{
    is_enabled = sees_every_free;
}

bool quarantine_admits(struct object *object)
{
    if (is_enabled && class_is_counted(object_class(object)) &&
        !object_has(object, FLAG_PREDEFINED))
        return true;
    object_unlist(object);
    object_unpin(object);
    return false;
}

void quarantine_expect_free(struct object *object, void *address)
{
    expected_object = object;
    this_thread.expected_free = address;
}

static void record_misuse(const void *function, struct ledger_event *event)
{
    static unsigned misuse_count;
    const struct active_call *program_call = current_program_call();

    if (misuse_count == MAX_MISUSES)
        return;
    misuse_count++;
    event->call = ledger_call_name(program_call ? program_call->spec : shim.finalizing_call);
    event->stack = function ? stack_capture_entering(function) : stack_capture(NULL)->slot;
    event->serial = program_call ? program_call->serial : ledger.header->serial;
    ledger_add_event(RECORD_MISUSE, event);
}

void quarantine_record_misuse(struct object *dead, bool by_program, const void *function)
{
    if (dead->was_misused)
        return;
    dead->was_misused = true;
    record_misuse(function, &(struct ledger_event){
                                .kind = dead->record->kind,
                                .flags = by_program ? FLAG_BY_PROGRAM : 0,
                                .misuse = {dead->record->stack, dead->death_stack,
                                           dead->record->object.ordinal, dead->death_serial}});
}

/* Releases are inlined and cannot be hooked. A dead object is therefore given one reference and a
 * class of ours, so that the next release destroys it again, and calls this. */
static void on_release_of_dead_object(void *address)
{
    if (shim.is_on) {
        lock_acquire();
        struct object *dead = object_find(CLASS_NONE, address);
        if (dead)
            quarantine_record_misuse(dead, false, NULL);
        lock_release();
    }
    quarantine_expect_free(NULL, address);
}

static object_hook *tombstone_destructors[] = {on_release_of_dead_object, NULL};
static struct opal_class tombstone = {.name = "commfault_dead_object",
                                      .destructors = tombstone_destructors};

static void keep_object(struct object *object)
{
    lock_acquire();
    struct object *evicted = quarantined_objects[next_index];
    void *evicted_memory = evicted ? object_address(evicted) : NULL;
    quarantined_objects[next_index] = object;
    next_index = (next_index + 1) % MAX_OBJECTS;
    if (evicted) {
        object_unlist(evicted);
        object_unpin(evicted);
    }
    lock_release();
    real_free(evicted_memory);
}

void quarantine_keep_blocks(bool hold)
{
    thread_keeps_blocks = hold && is_enabled;
}

static bool keep_block(void *block)
{
    struct quarantined_block *entry = &quarantined_blocks[(uintptr_t)block / 16 % MAX_BLOCKS];
    bool is_quarantined = __atomic_load_n(&entry->address, __ATOMIC_RELAXED) == block;
    void *evicted = NULL;

    /* This must not wait for the lock. The loader calls free while it holds its own lock, and the
     * thread that holds ours may be waiting for that one in dl_iterate_phdr. */
    if (!shim.is_on || this_thread.holds_lock || !(is_quarantined || thread_keeps_blocks) ||
        !lock_try_acquire())
        return is_quarantined;
    if (is_quarantined) {
        record_misuse(NULL, &(struct ledger_event){.misuse.death_stack = entry->free_stack});
    } else {
        evicted = entry->address;
        *entry = (struct quarantined_block){block, stack_capture(NULL)->slot};
    }
    lock_release();
    real_free(evicted);
    return true;
}

bool quarantine_takes(void *block)
{
    if (block != this_thread.expected_free)
        return keep_block(block);
    this_thread.expected_free = NULL;
    layout_revive(block, &tombstone);
    if (expected_object)
        keep_object(expected_object);
    return true;
}
