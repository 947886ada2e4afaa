/* Numbers the objects and handles that come from each stack, so that a report can say which of them
 * were lost, and a replay can stop at one. */
#pragma once

#include "preload/model/objects.h"
#include "preload/stacks/stacks.h"

extern struct wanted_birth {
    int32_t rank;
    uint32_t site;
    uint32_t number; /* 0: none is wanted */
} wanted_birth;

/* Reads VARIABLE_BREAK. */
void birth_numbers_start(void);

void birth_stop_if_wanted(const struct object *object);

/* An object is numbered at its birth, and again when the program is given its handle. */
static inline void birth_number_assign(struct object *object, const struct stack *stack)
{
    object->birth_site = (uint32_t)stack->site->hash;
    object->birth_number = ++stack->site->births;
    if (__builtin_expect(object->birth_number == wanted_birth.number, false))
        birth_stop_if_wanted(object);
}

/* Records the numbers of all that is alive. An object's own record has no room for its number. */
void birth_numbers_record(void);
