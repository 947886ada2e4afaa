/* Keeps the memory of recently dead objects from being reused, so that a second release is seen
 * where it happens and harms nothing. Off under Valgrind, which has a quarantine of its own. */
#pragma once

#include "preload/model/objects.h"

/* The quarantine works only if the job's calls to free reach quarantine_takes. */
void quarantine_start(bool sees_every_free);

/* Takes over the caller's pin on a dead object, and returns whether the object is to be
 * quarantined. If so, call quarantine_expect_free after its destructor has run. */
bool quarantine_admits(struct object *object);

/* Tells the shim's free to keep this address when this thread frees it. Needs no lock. */
void quarantine_expect_free(struct object *object, void *address);

/* While this is on, from a fault to the end of its call, every block that this thread frees is
 * quarantined too, so that a double free in the error path is seen. */
void quarantine_keep_blocks(bool hold);

/* Takes the lock itself, and never reads a block that it does not know. Returns false when the
 * block is to be freed as usual. */
bool quarantine_takes(void *block);
