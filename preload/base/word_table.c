#include "preload/base/word_table.h"

enum {
    FIRST_BITS = 9
};

struct word_entry *word_table_take_all(struct word_table *table)
{
    struct word_entry *all = NULL;

    for (size_t index = 0; table->buckets && index < (size_t)1 << table->bits; index++) {
        for (struct word_entry *entry; (entry = table->buckets[index]);) {
            table->buckets[index] = entry->next;
            LL_PREPEND(all, entry);
        }
    }
    if (table->buckets)
        arena_free(table->buckets, sizeof(void *) << table->bits);
    *table = (struct word_table){0};
    return all;
}

__attribute__((cold, noinline)) static void grow(struct word_table *table)
{
    struct word_table grown = {.bits = table->bits ? table->bits + 1 : FIRST_BITS, table->count};

    grown.buckets = arena_alloc(sizeof(void *) << grown.bits);
    for (struct word_entry *entry = word_table_take_all(table), *next; entry; entry = next) {
        next = entry->next;
        LL_PREPEND(*word_table_bucket(&grown, entry->key), entry);
    }
    *table = grown;
}

void word_table_add(struct word_table *table, struct word_entry *entry, uint64_t key)
{
    if (++table->count >> table->bits)
        grow(table);
    entry->key = key;
    LL_PREPEND(*word_table_bucket(table, key), entry);
}

void word_table_remove(struct word_table *table, const struct word_entry *entry)
{
    LL_DELETE(*word_table_bucket(table, entry->key), entry);
    table->count--;
}

void *word_table_get(struct word_table *table, uint64_t key, size_t size)
{
    struct word_entry *entry = word_table_find(table, key);

    if (!entry)
        word_table_add(table, entry = arena_alloc(size), key);
    return entry;
}

void word_table_clear(struct word_table *table, size_t size)
{
    for (struct word_entry *entry = word_table_take_all(table), *next; entry; entry = next) {
        next = entry->next;
        arena_free(entry, size);
    }
}
