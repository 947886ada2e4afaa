/* Records uses of dead objects and handles, and blocks that are freed twice. */
#pragma once

#include "preload/model/objects.h"

struct use {
    const struct call_spec *spec; /* the MPI function that was given the handle, or NULL */
    const void *function; /* the real function that a hook is about to pass it to, or NULL */
    bool is_by_program;
};

/* Records at most one for each object. */
void misuse_record(struct object *object, enum misuse reason, struct use use);

void misuse_record_double_free(uint32_t first_free_stack);
