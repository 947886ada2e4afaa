/* Captures call stacks and stores each distinct one once. */
#pragma once

#include "preload/base/word_table.h"
#include "preload/stacks/modules.h"

/* After so many, a stack is recognised by its position. */
enum {
    UNWINDINGS_BEFORE_POSITION = 16
};

/* What stacks have in common if they differ only in the shim's own frames. */
struct birth_site {
    struct word_entry hash; /* the key is the same in each run of one build */
    uint32_t births;
};

struct stack {
    struct word_entry hash;
    struct stack *older;
    uint32_t slot;      /* in the ledger, without the shim's frames */
    bool called_by_mpi; /* the first frame outside the shim is Open MPI's own code */
    bool has_mpi_frame; /* that or any other frame is */
    /* Open MPI has called the MPI function by its name, and so gets the handle. A call through a
     * pointer went to a callback of the program's, which has left by a tail call. */
    bool serves_mpi;
    uint8_t unwindings; /* how often it was not recognised */
    bool has_python;    /* it runs through the interpreter */
    unsigned depth;
    struct birth_site *site;
    unsigned script_depth;
    void *addresses[]; /* the return addresses, followed by each struct script_frame */
};

/* Call this after a library may have been unloaded, since another can then get its addresses. Needs
 * no lock. */
void stacks_note_unload(void);

const struct stack *stack_capture(void);

/* The slots of a stack's frames inside an MPI call, and of that call's own stack. With the two kept
 * apart, what a call does inside is stored once, however many places it is called from. */
struct split_stack {
    uint32_t inner;
    uint32_t outer; /* 0 if `inner` is the whole stack */
};

/* `outer` is the stack of the running MPI call. Its wrapper returns to `caller`, and has
 * `wrapper_frame` among its variables. */
struct split_stack stack_capture_within(const struct stack *outer, const void *caller,
                                        const void *wrapper_frame);

/* Returns the slot of the whole stack. */
uint32_t stack_join(struct split_stack parts);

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
