#include "src/judge/evidence/stack_overlap.h"

enum {
    SHORTEST_CUT_STACK = 40 /* the shim keeps 64 frames, its own among them, and Memcheck 40 */
};

bool frames_are_same_call(const Frame *one, const Frame *other)
{
    /* The calls inside an inlined function have different offsets, but share the caller's line. */
    return frame_function_key(one) == frame_function_key(other) &&
           (one->offset == other->offset || (one->line && one->line == other->line));
}

/* Walks inwards from two frames that are taken to be the same invocation of one function. */
static struct overlap descend(const GPtrArray *first, guint in_first, const GPtrArray *second,
                              guint in_second)
{
    if (frame_function_key(frame_at(first, in_first)) !=
        frame_function_key(frame_at(second, in_second)))
        return (struct overlap){false};
    while (in_first > 0 && in_second > 0 &&
           frames_are_same_call(frame_at(first, in_first), frame_at(second, in_second)) &&
           frame_function_key(frame_at(first, in_first - 1)) ==
               frame_function_key(frame_at(second, in_second - 1))) {
        in_first--;
        in_second--;
    }
    return (struct overlap){true, in_first, in_second};
}

struct overlap stack_overlap(const GPtrArray *first, const GPtrArray *second)
{
    struct overlap deepest = {false};

    /* A deep stack has lost its outermost frames, so the two need not end at the same one. Every
     * way to line them up is tried, and the longest match wins. */
    guint longest = 0;
    for (guint cut = 0; first->len > 0 && second->len > 0 && cut < MAX(first->len, second->len);
         cut++) {
        struct overlap shifts[] = {
            cut < first->len ? descend(first, first->len - 1 - cut, second, second->len - 1)
                             : (struct overlap){false},
            cut < second->len ? descend(first, first->len - 1, second, second->len - 1 - cut)
                              : (struct overlap){false}};
        guint lengths[] = {second->len - shifts[0].in_second, first->len - shifts[1].in_first};
        for (int side = 0; side < 2; side++) {
            if (shifts[side].exists && lengths[side] > longest) {
                longest = lengths[side];
                deepest = shifts[side];
            }
        }
        if (cut == 0 && deepest.exists && MAX(first->len, second->len) < SHORTEST_CUT_STACK)
            break;
    }
    return deepest;
}
