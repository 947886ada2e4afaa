/* Warns once, while there is still time, when a job is using up its context ids. */
#pragma once

#include <stdbool.h>

void context_ids_start(void);
void context_ids_count(int change);

/* Call it when a creation has failed with no fault. Records whether the ids have run out, and
 * returns true the first time that they have. */
bool context_ids_note_failed_creation(void);
