/* Programs repeat themselves, so the first candidate is whichever position followed the previous
 * one last time. The others form a tree: where one differs from the running stack, the address that
 * is there instead leads to the next. So the time does not grow with the number of stacks. */
#include "preload/stacks/positions.h"

#include "preload/base/word_table.h"
#include "preload/stacks/unwinder.h"

struct position {
    struct word_entry key;
    struct position *successor;
    uintptr_t depth; /* 0 once it is forgotten */
    const void *stack;
    void *const *addresses;
    unsigned count;
    uint32_t offsets[];
};

static struct word_table positions;
static struct position none = {.successor = &none};
static struct position *previous = &none;
static struct position missing; /* the key and the depth of the last stack that was not found */

/* It compares from the innermost frame outwards. Each match shows that the next frame exists, so no
 * read goes past the end of the running stack. */
static inline unsigned first_difference(const struct position *position, const char *base,
                                        unsigned index)
{
    while (index < position->count &&
           *(void *const *)(base + position->offsets[index]) == position->addresses[index])
        index++;
    return index;
}

__attribute__((noinline)) static const void *search_tree(uintptr_t depth, const char *base)
{
    uint64_t key = depth;
    unsigned index = 0;

    for (struct position *position; (position = word_table_find(&positions, key));) {
        index = first_difference(position, base, index);
        if (index >= position->count)
            return (previous = previous->successor = position)->stack;
        key = (key + index) * GOLDEN_MULTIPLIER ^
              *(const uintptr_t *)(base + position->offsets[index]);
    }
    missing.key.key = key;
    missing.depth = depth;
    return NULL;
}

const void *position_recognise(uintptr_t depth, const char *base)
{
    struct position *guess = previous->successor;

    if (guess->depth == depth && first_difference(guess, base, 0) == guess->count)
        return (previous = guess)->stack;
    return search_tree(depth, base);
}

bool position_add(void *const *addresses, unsigned count, const char *base, const void *stack)
{
    struct position *position = arena_alloc(sizeof *position + count * sizeof(uint32_t));

    *position = (struct position){missing.key, &none, missing.depth, stack, addresses, count};
    if (count == 0 || !unwinder_locate(addresses, count, base, position->offsets))
        return false;
    word_table_add(&positions, &position->key, missing.key.key);
    return true;
}

/* They are not freed, since each may be another's successor. */
void positions_forget(void)
{
    for (struct word_entry *entry = word_table_take_all(&positions); entry; entry = entry->next)
        ((struct position *)entry)->depth = 0;
}
