/* Captures call stacks and stores each distinct one once. */
#pragma once

#include "preload/base/arena.h"
#include "preload/stacks/modules.h"

struct stack {
    uint32_t slot;      /* in the ledger, without the shim's frames */
    bool called_by_mpi; /* the first frame outside the shim is Open MPI's own code */
    unsigned depth;
    struct stack_position *positions;
    UT_hash_handle hh;
    void *addresses[];
};

/* `hint` is any address that tends to differ between call sites; it affects only speed. */
const struct stack *stack_capture(const void *hint);

/* From a hook: the stack as it will be inside the function that the hook stands in front of. */
uint32_t stack_capture_entering(const void *function);

/* From a signal handler: the stack of the code that was interrupted. */
uint32_t stack_capture_interrupted(bool stopped_before_instruction);

/* Whether a function or a library on the stack matches. */
bool stack_matches(const struct stack *stack, const char *glob);

/* The first frame outside Open MPI, as text. */
void stack_describe_caller(uint32_t slot, char *text, size_t size);
