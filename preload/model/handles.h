/* Tracks the handles that the program holds, each with the place where it was acquired. */
#pragma once

#include "preload/model/objects.h"
#include "preload/stacks/stacks.h"

struct acquisition {
    const struct call_spec *spec;
    uint64_t serial;      /* of the call: objects born since then were made for this handle */
    const void *variable; /* where the program receives it */
    const struct stack *stack;
};

/* A hash is stored instead of the address. The variable may lie in a leaked block, and Memcheck
 * would take a pointer to it as a sign that the block is still reachable. */
static inline uint32_t variable_hash(const void *variable)
{
    return (uint32_t)((uintptr_t)variable >> 2);
}

/* Reads a handle from the program's variable, which may be NULL. */
static inline void *handle_in(enum object_class class, const void *variable)
{
    if (!variable)
        return NULL;
    return class == CLASS_KEYVAL ? (void *)(uintptr_t) * (const unsigned *)variable
                                 : *(void *const *)variable;
}

static inline void *handle_to_free(const struct call_spec *spec, void *const *arguments)
{
    void *argument = arguments[spec->handle];

    return spec->traits & HANDLE_BY_VALUE ? argument : handle_in(spec->class, argument);
}

void handle_acquire(struct object *object, const struct acquisition *acquisition);

/* For a class of which only handles are followed. Returns NULL when Open MPI's own code made the
 * call, since the program then has nothing to release. */
struct object *handle_acquire_untracked(enum object_class class, const void *value,
                                        const struct acquisition *acquisition);

/* Returns false when the program held no handle to the object. `variable` tells several handles to
 * one object apart. */
bool handle_release(struct object *object, const void *variable);

/* For a class of which only handles are followed. Returns true when that was the last handle, in
 * which case the object is dead, and is removed unless it is pinned. */
bool handle_release_untracked(struct object *object, const void *variable);

/* Call this when the program has freed a handle. If it was the last, the address is a dead handle
 * from now on, even if the object lives. */
void handles_note_last_release(struct object *object, const struct stack *stack);

/* Removes the records of a dead object's further handles. The number of handles is kept, so that
 * the check of its count still sees them. */
void handles_forget(struct object *object);

/* The birth stack of the newest object that the program holds and has to free; or 0. */
uint32_t handles_newest_stack(void);
