/* Identifies each creation of a communicator, so that all ranks can fail the same one. The ranks
 * compute the same key without any message: it is a hash of the processes that take part and of
 * their creation counter, which says how often those same processes have made one before. */
#pragma once

#include "preload/model/active_calls.h"

struct creation {
    const struct call_spec *spec; /* NULL when Open MPI makes it outside any wrapped call */
    uint64_t serial;
    uint64_t key;
    uint32_t participants;
    uint32_t step;
};

/* Starts this thread's pending creation, for a communicator about to be made from `parent`, which
 * may be NULL, and to be stored in `variable`. `groups` are the arguments that may be its groups.
 * The next communicator born on this thread before creation_end takes it over, through
 * creation_adopt. */
const struct creation *creation_begin(const void *parent, const void *variable, void *const *groups,
                                      size_t group_count, bool is_part_of_another);
void creation_end(void);

/* Gives a collective on the communicator a key and participants, as a creation has them. */
void creation_identify_collective(struct creation *collective, const struct object *communicator);

void creation_adopt(struct object *communicator);
void creation_forget(struct object *communicator);

/* Notes a new window or file as a possible owner of communicators made later in the same call. */
void creation_set_container(struct object *container);

/* A call such as MPI_Comm_idup that has returned, and whose request has not completed yet. */
struct nonblocking_creation {
    const struct call_spec *spec;
    uint64_t serial;
    /* MPIX_Comm_ishrink returns before it has made its communicator. Then `communicator` is NULL
     * until Open MPI makes one for `late_variable`, and the program gets its handle only at the
     * end. */
    struct object *communicator;
    const void *late_variable;
    struct object *parent;
    struct nonblocking_creation *prev;
    struct nonblocking_creation *next;
};

void nonblocking_creation_add(const struct active_call *call, struct object *communicator,
                              const void *variable);
void nonblocking_creation_remove(struct nonblocking_creation *creation);

/* Finds one by the serial number of its call. Returns NULL when it is not under way. */
struct nonblocking_creation *nonblocking_creation_find(uint64_t serial);

/* Returns the head of the list of nonblocking creations that are under way. */
struct nonblocking_creation *nonblocking_creations(void);
