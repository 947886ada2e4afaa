#include "src/readers/range_index.h"

#include <stdbool.h>

struct range {
    guint64 start;
    guint64 end;
    int priority;
    guint number;
    const void *value;
    const struct range *outer; /* the nearest earlier range that has this one's start */
};

struct RangeIndex {
    GArray *ranges;
    bool is_sorted;
};

RangeIndex *range_index_new(void)
{
    return g_memdup(&(RangeIndex){g_array_new(false, false, sizeof(struct range))},
                    sizeof(RangeIndex));
}

void range_index_add(RangeIndex *index, guint64 start, guint64 end, int priority, const void *value)
{
    struct range range = {start, end, priority, index->ranges->len, value};

    if (start < end)
        g_array_append_val(index->ranges, range);
}

static int outermost_first(const void *left, const void *right)
{
    const struct range *first = left;
    const struct range *second = right;

    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    if (first->end != second->end)
        return first->end > second->end ? -1 : 1;
    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return first->number > second->number ? -1 : 1;
}

static const struct range *outwards_to(const struct range *range, guint64 address)
{
    while (range && range->end <= address)
        range = range->outer;
    return range;
}

static void sort(RangeIndex *index)
{
    g_array_sort(index->ranges, outermost_first);
    for (guint at = 1; at < index->ranges->len; at++) {
        struct range *range = &g_array_index(index->ranges, struct range, at);
        range->outer = outwards_to(range - 1, range->start);
    }
    index->is_sorted = true;
}

const void *range_index_find(RangeIndex *index, guint64 address)
{
    guint low = 0;

    if (!index->is_sorted)
        sort(index);
    for (guint high = index->ranges->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(index->ranges, struct range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct range *range =
        low ? outwards_to(&g_array_index(index->ranges, struct range, low - 1), address) : NULL;
    return range ? range->value : NULL;
}
