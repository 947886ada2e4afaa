#include "preload/checks/quarantine.h"

#include "preload/base/address_marks.h"
#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/checks/misuses.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/stacks.h"

enum {
    MAX_OBJECTS = 256,
    MAX_BLOCKS = 1024,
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
static unsigned next_block_index;

void quarantine_start(bool sees_every_free)
{
    is_enabled = sees_every_free;
    if (!is_enabled && !shim.under_valgrind)
        ledger.header->flags |= LEDGER_NO_QUARANTINE;
}

bool quarantine_admits(struct object *object)
{
    enum object_class class = object_class(object);

    if (is_enabled && (class_is_counted(class) || class_is_handle_only(class)) &&
        !object_has(object, FLAG_PREDEFINED)) {
        object_set_dead_handle(object, object->is_dead_handle || class_is_counted(class));
        return true;
    }
    object_unlist(object);
    object_unpin(object);
    return false;
}

void quarantine_expect_free(struct object *object, void *address)
{
    expected_object = object;
    this_thread.expected_free = address;
}

static void record_late_release(const void *address)
{
    if (!shim.is_on || this_thread.holds_lock)
        return;
    lock_acquire();
    struct object *dead = object_find(CLASS_NONE, address);
    if (dead)
        misuse_record(dead, MISUSE_DESTROYED, (struct use){0});
    lock_release();
}

/* Releases are inlined and cannot be hooked. A dead object is therefore given one reference and a
 * class of ours, so that the next release destroys it again, and calls this. */
static void on_release_of_dead_object(void *address)
{
    record_late_release(address);
    quarantine_expect_free(NULL, address);
}

static object_hook *tombstone_destructors[] = {on_release_of_dead_object, NULL};
static struct opal_class tombstone = {.name = "commfault_dead_object",
                                      .destructors = tombstone_destructors};

static void let_go(void *block)
{
    block_set_state(block, BLOCK_PLAIN);
    real_free(block);
}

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
    if (evicted_memory)
        layout_revive(evicted_memory, NULL);
    let_go(evicted_memory);
}

void quarantine_keep_blocks(bool hold)
{
    thread_keeps_blocks = hold && is_enabled;
}

static uint32_t stack_that_freed(const void *block)
{
    for (unsigned index = 0; index < MAX_BLOCKS; index++) {
        if (quarantined_blocks[index].address == block)
            return quarantined_blocks[index].free_stack;
    }
    return 0;
}

/* The oldest block leaves first. Any order that depends on addresses would make the outcome of a
 * use after free differ from run to run. */
static bool keep_block(void *block)
{
    bool is_quarantined = block_state(block) == BLOCK_FREED;
    void *evicted = NULL;

    /* This must not wait for the lock. The loader calls free while it holds its own lock, and the
     * thread that holds ours may be waiting for that one in dl_iterate_phdr. */
    if (!shim.is_on || this_thread.holds_lock || !(is_quarantined || thread_keeps_blocks) ||
        !lock_try_acquire())
        return is_quarantined;
    if (is_quarantined) {
        misuse_record_double_free(stack_that_freed(block));
    } else {
        struct quarantined_block *entry = &quarantined_blocks[next_block_index++ % MAX_BLOCKS];
        evicted = entry->address;
        block_set_state(block, BLOCK_FREED);
        *entry = (struct quarantined_block){block, shim.is_brief ? 0 : stack_capture()->slot};
    }
    lock_release();
    let_go(evicted);
    return true;
}

bool quarantine_takes(void *block)
{
    if (block == this_thread.expected_free) {
        this_thread.expected_free = NULL;
        layout_revive(block, &tombstone);
        block_set_state(block, BLOCK_DEAD_OBJECT);
        if (expected_object)
            keep_object(expected_object);
        return true;
    }
    if (block_state(block) == BLOCK_DEAD_OBJECT) {
        record_late_release(block);
        return true;
    }
    return keep_block(block);
}
