/* Keeps the memory of recently dead objects from being reused, so that a second release is seen
 * where it happens and harms nothing. Off under Valgrind, which has a quarantine of its own. */
#pragma once

#include "preload/model/objects.h"
#include "preload/ompi/layout.h"

/* The quarantine works only if the job's calls to free reach quarantine_takes. */
void quarantine_start(bool sees_every_free);

/* Takes over the caller's pin on a dead object, and returns whether the object is to be
 * quarantined. If so, call quarantine_expect_free after its destructor has run. */
bool quarantine_admits(struct object *object);

/* Tells the shim's free to keep this address when this thread frees it. Needs no lock. */
void quarantine_expect_free(struct object *object, void *address);

/* The class that objects in the quarantine are given, and where in an object that is; -1 while the
 * quarantine is off. */
extern struct opal_class quarantine_tombstone;
extern long quarantine_class_offset;

/* Needs no lock, and is quick enough for every call to free. No heap block is too small for this
 * read. */
static inline bool quarantine_may_hold(const void *block)
{
    return block && quarantine_class_offset >= 0 &&
           *(void *const *)((const char *)block + quarantine_class_offset) == &quarantine_tombstone;
}

/* While this is on, from a fault to the end of its call, every block that this thread frees is
 * quarantined too, so that a double free in the error path is seen. */
void quarantine_keep_blocks(bool hold);

/* Takes the lock itself. Returns false when the block is to be freed as usual. */
bool quarantine_takes(void *block);
