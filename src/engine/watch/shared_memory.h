/* The segments of shared memory through which the ranks on this host send their messages. */
#pragma once

#include <sys/types.h>

#include "reports/support/entity.h"

/* The name of the files in memory that the command shares with forked ranks. */
#define MEMORY_FILE_NAME "commfault"

typedef struct SharedMemory SharedMemory;

SharedMemory *shared_memory_new(void);

/* With `removes_files`, the segments' files are removed too. Their ranks must have ended. */
void shared_memory_free(SharedMemory *memory, bool removes_files);

/* Adds the segments that this rank has mapped, if they are not known yet. */
void shared_memory_add_rank(SharedMemory *memory, pid_t rank);

/* Whether there is a segment for each of so many ranks. A single rank needs none. */
bool shared_memory_connects(const SharedMemory *memory, guint rank_count);

/* Whether the rank can write to shared memory of another kind, such as a network card's or a
 * window's. */
bool maps_other_shared_memory(pid_t rank);

/* Whether the rank may copy from its peers by a raw system call, as builds for an old C library do.
 * The shim cannot redirect that from a fork server to its child. */
bool copies_by_raw_system_call(pid_t rank);

/* Returns a number that changes with the contents, and so with every message. */
guint64 shared_memory_checksum(const SharedMemory *memory);

/* No rank may be using the memory during these two. */
void shared_memory_save(SharedMemory *memory);
void shared_memory_restore(const SharedMemory *memory);
