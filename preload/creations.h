/* The making of one communicator. Its key is the same on every rank that takes part, without any
 * message: it hashes who takes part, and how often those same processes have done so before. */
#pragma once

#include "preload/frames.h"

struct creation {
    const struct call_spec *spec; /* NULL when Open MPI makes it outside any wrapped call */
    uint64_t serial;
    uint64_t key;
    uint32_t participants;
    uint32_t step;
};

/* Describes the communicator about to be made from `parent`, which may be NULL. `groups` are the
 * arguments that may be its groups. It belongs to the next birth on this thread. */
const struct creation *creation_begin(const void *parent, void *const *groups, size_t group_count,
                                      bool is_part_of_another);
void creation_end(void);

void creation_adopt(struct object *communicator);
void creation_forget(struct object *communicator);

/* A window or a file was born: communicators made later in this call may be its. */
void creation_set_container(struct object *container);
