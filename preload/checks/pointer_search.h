/* Finds the heap objects that a piece of memory leads to, by taking every word for a pointer. It
 * goes on through those objects, and through plain blocks. It may find too many, since a word may
 * be stale; it misses what only a pointer into the middle of a block leads to. */
#pragma once

#include "preload/model/heap_objects.h"

struct pointer_search {
    /* Returns whether to go on through the object. It has to say no at the second time. */
    bool (*reach)(struct heap_object *object, void *context);
    void *context;
    unsigned most_plain_blocks; /* in a row */
    /* Is told of each possible pointer, and returns whether to follow it. May be NULL. */
    bool (*see)(const struct pointer_search *search, const void *word);

    int memory; /* the process's own, as a file: a stale pointer must not crash the search */
    size_t bytes_left;
    struct visited_block *visited;
    struct waiting_range *waiting;
};

/* Returns false, and marks the ledger, if the process cannot read its own memory. */
bool pointer_search_begin(struct pointer_search *search);
void pointer_search_from(struct pointer_search *search, const void *start, size_t size);

/* Returns the pointer at the address, or NULL if that cannot be read. */
const char *pointer_search_read(const struct pointer_search *search, const void *address);

/* Returns false, and marks the ledger, if the search ran out of its budget. */
bool pointer_search_end(struct pointer_search *search);
