/* Keeps the memory of recently dead objects from being reused, so that a second release is seen
 * where it happens and harms nothing. Off under Valgrind, which has a quarantine of its own. */
#pragma once

#include "preload/model/objects.h"

/* Not under the guard. */
void quarantine_start(void);

/* Takes over a pin on a dead object. If true, call quarantine_expect_free after its destructor. */
bool quarantine_admits(struct object *object);

/* Needs no guard. */
void quarantine_expect_free(struct object *object, void *address);

/* `function` is the one that a hook is about to pass the object to, or NULL. */
void quarantine_record_misuse(struct object *dead, bool by_program, const void *function);

/* From a fault to the end of its call, plain blocks that this thread frees are held too. */
void quarantine_hold_blocks(bool hold);

/* Takes the guard itself. False when the block is to be freed as usual. */
bool quarantine_takes(void *block);
