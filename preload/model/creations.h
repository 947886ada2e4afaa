/* The making of one communicator. Its key is the same on every rank that takes part, without any
 * message: it hashes who takes part, and how often those same processes have done so before. */
#pragma once

#include "preload/model/active_calls.h"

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

/* A call such as MPI_Comm_idup that has returned, and whose request has not completed yet. */
struct nonblocking_creation {
    const struct call_spec *spec;
    uint64_t serial;
    struct object *communicator;
    struct nonblocking_creation *prev;
    struct nonblocking_creation *next;
};

void nonblocking_creation_add(const struct active_call *call, struct object *communicator);
void nonblocking_creation_remove(struct nonblocking_creation *creation);

/* By the serial number of its call; NULL when it is not under way. */
struct nonblocking_creation *nonblocking_creation_find(uint64_t serial);

/* The first of those that are under way. */
struct nonblocking_creation *nonblocking_creations(void);
