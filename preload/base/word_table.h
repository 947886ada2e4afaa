/* The shim's hash table. A key is one word: an address, a number, or a hash of 64 bits that is
 * taken to be unique. A table starts out zeroed, and its users embed the entry as their first
 * member. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "preload/base/arena.h"

/* Tables are indexed by the top bits of the product with this. */
#define GOLDEN_MULTIPLIER 0x9e3779b97f4a7c15U

struct word_entry {
    uint64_t key;
    struct word_entry *next;
};

struct word_table {
    struct word_entry **buckets; /* at least as many as there are entries */
    unsigned bits;
    size_t count;
};

static inline struct word_entry **word_table_bucket(const struct word_table *table, uint64_t key)
{
    return &table->buckets[key * GOLDEN_MULTIPLIER >> (64 - table->bits)];
}

static inline void *word_table_find(const struct word_table *table, uint64_t key)
{
    struct word_entry *entry = table->buckets ? *word_table_bucket(table, key) : NULL;

    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

void word_table_add(struct word_table *table, struct word_entry *entry, uint64_t key);
void word_table_remove(struct word_table *table, const struct word_entry *entry);

/* Returns the entry with this key. If there is none, it adds a zeroed one of this size. */
void *word_table_get(struct word_table *table, uint64_t key, size_t size);

/* Empties the table, and returns its entries as one chain. */
struct word_entry *word_table_take_all(struct word_table *table);

/* Empties the table, and frees its entries, which have this size. */
void word_table_clear(struct word_table *table, size_t size);
