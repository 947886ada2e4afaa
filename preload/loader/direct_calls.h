/* Finds and changes the instructions that call a function at a fixed distance. It knows x86-64 and
 * AArch64, and finds nothing elsewhere. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    FAR_JUMP_SIZE = 16
};

/* Returns the function that the instruction at this address calls or jumps to, or NULL if it is no
 * such instruction. On x86-64 any byte may begin one, so most results are meaningless. One that is
 * exactly a given function is not: chance would have to match five bytes. */
const char *direct_call_target(const unsigned char *instruction);

/* Returns false if the target is too far away, or the code cannot be changed. */
bool direct_call_retarget(const unsigned char *instruction, const void *target);

/* Returns memory for code that direct calls from the address can reach; or NULL. */
unsigned char *far_jumps_reserve(const void *address, size_t size);

/* Writes a jump that reaches any address. */
bool far_jump_write(const unsigned char *place, const void *target);
