/* The one store of all that the shim knows by its address. An address can have several entries,
 * each in a space of its own: a datatype, for one, is both a heap object and a handle. */
#pragma once

#include "common/ledger_format.h"
#include "preload/base/word_table.h"

/* Each class of which only handles are followed is a space too, with the number of that class. */
enum {
    SPACE_OBJECTS = CLASS_NONE,
    SPACE_HEAP_OBJECTS = CLASS_COUNT,
    SPACE_BITS = 6,
};

/* The first member of whatever is stored. */
struct entry {
    /* The key is the address, shifted and inverted. A plain pointer would make Memcheck regard
     * every leaked object as reachable. */
    struct word_entry word;
    struct entry *prev; /* the first entry's is the last */
    struct entry *next;
};

/* Each entry is on one list, in the order in which they were added. */
struct entry_list {
    struct entry *first;
    size_t count;
};

extern struct store {
    struct word_table by_address;
    struct entry_list objects;      /* model/objects.h */
    struct entry_list requests;     /* model/requests.h */
    struct entry_list heap_objects; /* model/heap_objects.h */
} store;

static inline uint64_t store_key(unsigned space, const void *address)
{
    return ~((uintptr_t)address << SPACE_BITS | space);
}

static inline void *entry_address(const struct entry *entry)
{
    return (void *)(~entry->word.key >> SPACE_BITS);
}

static inline void *store_find(unsigned space, const void *address)
{
    return word_table_find(&store.by_address, store_key(space, address));
}

static inline void store_add(struct entry_list *list, struct entry *entry, uint64_t key)
{
    word_table_add(&store.by_address, &entry->word, key);
    DL_APPEND(list->first, entry);
    list->count++;
}

/* The entry keeps its key and its `next`, so a loop over the list can go on from it. */
static inline void store_remove(struct entry_list *list, struct entry *entry)
{
    word_table_remove(&store.by_address, &entry->word);
    DL_DELETE(list->first, entry);
    list->count--;
}
