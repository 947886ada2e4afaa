/* Warns once, while there is still time, when a job is using up its context ids. */
#pragma once

void context_ids_start(void);
void context_ids_count(int change);

/* Call it when a creation has failed with no fault. Records whether the ids have run out. */
void context_ids_note_failed_creation(void);
