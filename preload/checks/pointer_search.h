/* Finds the heap objects that a piece of memory leads to, by taking every word for a pointer. It
 * goes on through those objects, and through plain blocks. It may find too many, since a word may
 * be stale; it misses what only a pointer into the middle of a block leads to. What it finds does
 * not depend on the order of its roots. */
#pragma once

#include "preload/model/heap_objects.h"

struct pointer_search {
    /* The bit that it sets in `reached_from` of each object. With 0 it stops at objects. */
    uint8_t root_kind;
    unsigned most_plain_blocks; /* in a row; UINT_MAX for any number */
    void *context;
    /* Is asked about each object that lacks the bit, and returns whether to take it. May be NULL.
     */
    bool (*accept)(struct heap_object *object, void *context);
    /* Is told of each possible pointer, and returns whether to follow it. May be NULL. */
    bool (*see)(const struct pointer_search *search, const void *word);

    int memory; /* the process's own, as a file: a stale pointer must not crash the search */
    struct page_copies *copies;
    size_t bytes_left;
    struct word_table visited;
    struct waiting_range *waiting;
};

/* Call it without the lock, when MPI has started. */
void pointer_search_start(void);

/* `roots` calls the next four functions. Returns false, and marks the ledger, if the process
 * cannot read its own memory, or the search has run out of its budget. */
bool pointer_search_run(struct pointer_search search, void (*roots)(struct pointer_search *));
void pointer_search_from(struct pointer_search *search, const void *start, size_t size);
void pointer_search_from_mpi_globals(struct pointer_search *search);
void pointer_search_from_system_globals(struct pointer_search *search);
void pointer_search_from_pmix_globals(struct pointer_search *search);

/* Returns the pointer at the address, or NULL if that cannot be read. */
const char *pointer_search_read(const struct pointer_search *search, const void *address);
