/* Captures call stacks and stores each distinct one once. */
#pragma once

#include "preload/base/arena.h"
#include "preload/stacks/modules.h"

/* What stacks have in common if they differ only in the shim's own frames. */
struct birth_site {
    uint64_t hash; /* the same in each run of one build */
    uint32_t births;
    UT_hash_handle hh;
};

struct stack {
    uint32_t slot;      /* in the ledger, without the shim's frames */
    bool called_by_mpi; /* the first frame outside the shim is Open MPI's own code */
    bool has_mpi_frame; /* that or any other frame is */
    /* Open MPI has called the MPI function by its name, and so gets the handle. A call through a
     * pointer went to a callback of the program's, which has left by a tail call. */
    bool serves_mpi;
    bool was_seen;   /* by an earlier stack_capture */
    bool has_python; /* it runs through the interpreter */
    unsigned depth;
    struct birth_site *site;
    /* With the Python frames: the stack without them, followed by each struct script_frame. */
    const void *const *script;
    unsigned script_depth;
    struct stack_position *positions;
    UT_hash_handle hh;
    void *addresses[];
};

/* Call this after a library may have been unloaded, since another can then get its addresses. Needs
 * no lock. */
void stacks_note_unload(void);

/* `hint` is any address that tends to differ between callers. It affects only speed. */
const struct stack *stack_capture(const void *hint);

/* Only lists the innermost return addresses. The list lasts until the next capture. */
void *const *stack_addresses(unsigned most, unsigned *count);

/* For a hook: returns the slot of the stack as it will be inside the real function. */
uint32_t stack_capture_entering(const void *function);

/* For a signal handler: returns the slot of the stack of the code that was interrupted. */
uint32_t stack_capture_interrupted(bool stopped_before_instruction);

/* Whether the name of any function or library on the stack matches the glob. */
bool stack_matches(const struct stack *stack, const char *glob);

/* Describes the innermost frame that belongs to the program or to one of its own libraries. */
void stack_describe_caller(uint32_t slot, char *text, size_t size);
