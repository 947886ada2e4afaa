/* The handles that the program holds, each with the place where it got it. */
#pragma once

#include "preload/model/objects.h"
#include "preload/stacks/stacks.h"

struct acquisition {
    const struct call_spec *spec;
    uint64_t serial;      /* of the call: objects born since then were made for this handle */
    const void *variable; /* where the program receives it */
    const void *caller;
};

/* Not the address, through which Memcheck could reach a lost block. */
static inline uint32_t variable_hash(const void *variable)
{
    return (uint32_t)((uintptr_t)variable >> 2);
}

void handle_acquire(struct object *object, const struct acquisition *acquisition);

/* For a class whose objects are not followed. NULL when the handle is not the program's to free. */
struct object *handle_acquire_untracked(enum object_class class, const void *value,
                                 const struct acquisition *acquisition);

/* False when the program held none. `variable` tells apart several handles to one object. */
bool handle_release(struct object *object, const void *variable);

/* For a class whose objects are not followed. True when that was its last handle, and it is gone.
 */
bool handle_release_untracked(struct object *object, const void *variable);

/* Removes the records of a dead object's handles, and leaves their number. */
void handles_forget(struct object *object);
