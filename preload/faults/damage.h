/* Records what an error path has left wrong. None of it is a finding, but it says why a crash
 * followed. */
#pragma once

/* One of the requests of a creation is going back to its free list. */
void damage_note_returned_request(const void *request);

/* The process is crashing. */
void damage_note_pending_requests(void);
