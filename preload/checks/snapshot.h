/* pytest prints its results before MPI ends, and so before any leak is certain. For it, the shim
 * writes a copy of the ledger in which every handle that may yet be freed is excused. What is left
 * can be judged at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct memory_range {
    const void *start;
    size_t size;
};

/* `arguments` are those of a call that SETS_ATTRIBUTE. Takes the lock itself. */
void snapshot_note_attribute(void *const *arguments);

/* A handle may yet be freed if one of these leads to it: an attribute, a global variable of a
 * library that calls MPI, or one of the `roots`. Returns whether the file was written. */
bool snapshot_write(const char *path, const struct memory_range *roots, size_t root_count);
