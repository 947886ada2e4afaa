/* Records every change of the reference counts named in COMMFAULT_WATCH, which is
 * CLASS:ORDINAL[,...] with both as numbers. Hardware watchpoints give the stack of each write. */
#pragma once

#include "preload/objects.h"

extern unsigned watch_count;

void watch_start(void);
void watch_consider(struct object *object);
void watch_stop(const struct object *object);
void watch_sample_all(void);

/* Where watchpoints are forbidden, the counts are read at each hooked step instead. */
static inline void watch_sample(void)
{
    if (watch_count)
        watch_sample_all();
}
