/* Records every change of the reference counts named in COMMFAULT_WATCH, which is
 * CLASS:ORDINAL[,...] with both as numbers. It may instead name one of the other classes, whose
 * newest objects are then watched. Hardware watchpoints give the stack of each write. */
#pragma once

#include "preload/model/objects.h"

/* Returns whether any count is to be watched. */
bool history_start(void);
void history_watch_if_wanted(struct object *object);
void history_watch_if_of_class(void *address, const char *descriptor_name);
void history_stop_watching(const void *address);

/* Where watchpoints are forbidden, the counts are read at each hooked step instead. */
void history_sample(void);

bool history_is_watching(const void *address);
