#include "preload/loader/direct_calls.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/base/processor.h"

#if defined(__x86_64__)
#define REACH ((intptr_t)1 << 31)

/* Where in the instruction the distance is, which counts from the instruction's end; or 0. */
static size_t place_of_distance(const unsigned char *bytes)
{
    bool is_call_or_jump = bytes[0] == 0xe8 || bytes[0] == 0xe9;
    bool is_conditional_jump = bytes[0] == 0x0f && (bytes[1] & 0xf0) == 0x80;
    /* A function that is called often may have its address loaded into a register first. */
    bool is_load = (bytes[0] & 0xfb) == 0x48 && bytes[1] == 0x8d && (bytes[2] & 0xc7) == 0x05;

    return is_call_or_jump ? 1 : is_conditional_jump ? 2 : is_load ? 3 : 0;
}

const char *direct_call_target(const unsigned char *instruction)
{
    size_t place = place_of_distance(instruction);
    int32_t distance;

    if (!place)
        return NULL;
    memcpy(&distance, instruction + place, sizeof distance);
    return (const char *)instruction + place + sizeof distance + distance;
}

bool direct_call_retarget(const unsigned char *instruction, const void *target)
{
    const unsigned char *place = instruction + place_of_distance(instruction);
    intptr_t distance = (intptr_t)target - (intptr_t)(place + sizeof(int32_t));

    return labs(distance) < REACH &&
           code_patch(place, &(int32_t){(int32_t)distance}, sizeof(int32_t));
}

bool far_jump_write(const unsigned char *place, const void *target)
{
    unsigned char code[FAR_JUMP_SIZE] = {0xff, 0x25, 0x02}; /* jmp *2(%rip) */

    memcpy(code + sizeof target, &target, sizeof target);
    return code_patch(place, code, sizeof code);
}
#elif defined(__aarch64__)
#define REACH ((intptr_t)1 << 27)
#define DISTANCE_BITS 0x03ffffffU /* in words */

const char *direct_call_target(const unsigned char *instruction)
{
    const uint32_t branch = 0x14000000; /* with the top bit, it is a call */

    if ((uintptr_t)instruction % sizeof(uint32_t) != 0)
        return NULL;
    uint32_t word = *(const uint32_t *)instruction;
    if ((word & 0x7c000000) != branch)
        return NULL;
    return (const char *)instruction + ((int32_t)(word << 6) >> 4);
}

bool direct_call_retarget(const unsigned char *instruction, const void *target)
{
    intptr_t distance = (intptr_t)target - (intptr_t)instruction;
    uint32_t word = (*(const uint32_t *)instruction & ~DISTANCE_BITS) |
                    ((uint32_t)(distance >> 2) & DISTANCE_BITS);

    return labs(distance) < REACH && code_patch(instruction, &word, sizeof word);
}

bool far_jump_write(const unsigned char *place, const void *target)
{
    uint32_t code[FAR_JUMP_SIZE / sizeof(uint32_t)] = {0x58000050,
                                                       0xd61f0200}; /* ldr x16; br x16 */

    memcpy(code + 2, &target, sizeof target);
    return code_patch(place, code, sizeof code);
}
#else
#define REACH 0

const char *direct_call_target(__attribute__((unused)) const unsigned char *instruction)
{
    return NULL;
}

bool direct_call_retarget(__attribute__((unused)) const unsigned char *instruction,
                          __attribute__((unused)) const void *target)
{
    return false;
}

bool far_jump_write(__attribute__((unused)) const unsigned char *place,
                    __attribute__((unused)) const void *target)
{
    return false;
}
#endif

unsigned char *far_jumps_reserve(const void *address, size_t size)
{
    const intptr_t step = 1 << 20;

    /* The kernel takes an address only as a wish, so each answer is checked. */
    for (intptr_t distance = step; distance < REACH / 2; distance += step) {
        for (int side = -1; side <= 1; side += 2) {
            intptr_t wish = ((intptr_t)address & -step) + side * distance;
            void *pages =
                mmap((void *)wish, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (pages == MAP_FAILED)
                return NULL;
            if (labs((intptr_t)pages - (intptr_t)address) < REACH / 2)
                return pages;
            munmap(pages, size);
        }
    }
    return NULL;
}
