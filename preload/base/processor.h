/* What a debugger needs of the processor: registers, single steps and breakpoints. Only x86-64 has
 * them here. Elsewhere PROCESSOR_CAN_STEP is false, and none of the functions may be called. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* The registers that a call leaves as they were, by DWARF's numbers. The first is the frame
 * pointer. */
enum {
    KEPT_REGISTERS = 6,
    ARGUMENT_REGISTERS = 6,
};
static const int kept_register_numbers[KEPT_REGISTERS] = {6, 3, 12, 13, 14, 15};

struct registers {
    const unsigned char *instruction;
    void *const *stack_pointer;
    int result; /* where a function leaves an int that it returns */
    const void *kept[KEPT_REGISTERS];
    intptr_t arguments[ARGUMENT_REGISTERS];
};

#ifdef __x86_64__
#define PROCESSOR_CAN_STEP true
#else
#define PROCESSOR_CAN_STEP false
#endif

enum {
    BREAKPOINT_INSTRUCTION = 0xcc,
    BREAKPOINT_SIZE = 1, /* the trap comes after the instruction */
    LONGEST_INSTRUCTION = 15,
};

/* `context` is a signal handler's, and changes take effect when the handler returns. */
struct registers processor_registers(const ucontext_t *context);
void processor_resume_at(ucontext_t *context, const void *instruction);
void processor_set_stepping(ucontext_t *context, bool is_stepping);

/* Only for the moment at which a function that returns an int has returned. */
void processor_clear_arguments(ucontext_t *context);

/* The instruction at which the signal came. This one also knows AArch64, and gives NULL elsewhere.
 */
const void *processor_instruction(const ucontext_t *context);

/* Whether the call that returns to this address names its callee, and does not take it from a
 * pointer that was stored at run time. This one also knows AArch64, and gives true elsewhere. */
bool processor_called_by_name(const void *return_address);

bool processor_is_at_system_call(const struct registers *registers);

/* Changes this process's code, as a debugger would. The library's file is unchanged. */
bool code_patch(const void *address, const void *bytes, size_t size);

/* Whether there is an int of this value at the address, which need not be valid. */
bool memory_holds(intptr_t address, int value);
