/* Numbers the objects and handles that come from each stack, so that a report can say which of them
 * were lost, and a replay can stop at one. */
#pragma once

#include "preload/model/objects.h"
#include "preload/stacks/stacks.h"

/* Reads VARIABLE_BREAK. */
void birth_numbers_start(void);

/* An object is numbered at its birth, and again when the program is given its handle. */
void birth_number_assign(struct object *object, const struct stack *stack);

/* Records the numbers of all that is alive. An object's own record has no room for its number. */
void birth_numbers_record(void);
