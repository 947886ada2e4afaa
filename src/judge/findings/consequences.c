#include "src/judge/findings/consequences.h"

#include "src/judge/evidence/stack_overlap.h"

static bool in_same_call(const Observation *one, const Observation *other)
{
    return one->serial && one->serial == other->serial;
}

static bool concern_same_object(const Finding *one, const Finding *other)
{
    return one->class && one->class == other->class &&
           one->subject_ordinal == other->subject_ordinal;
}

/* Freeing a dead object frees its parts again, further down the same stack. */
static bool happens_inside(const Finding *effect, const Finding *cause)
{
    struct overlap overlap = stack_overlap(effect->stack, cause->stack);

    return overlap.exists && overlap.in_second == 0;
}

static bool follows_from(const Observation *effect, const Observation *cause)
{
    const Finding *finding = effect->finding;
    bool is_misuse = finding->kind == KIND_USE_AFTER_FREE || finding->kind == KIND_MEMORY_ERROR;
    bool is_fatal_there = finding_is_fatal(finding) && in_same_call(effect, cause);

    /* Freeing the lost object resets the handle too. */
    if (finding->kind == KIND_BAD_ERROR_RETURN)
        return cause->finding->kind == KIND_LEAK && concern_same_object(finding, cause->finding);
    switch (cause->finding->kind) {
    case KIND_SWALLOWED_ERROR:
        /* The program goes on to use what the call pretended to have made. */
        if (effect->birth_serial == cause->serial && !in_same_call(effect, cause))
            return is_misuse || finding_is_fatal(finding) || finding->kind == KIND_OVER_RELEASE;
        return in_same_call(effect, cause) &&
               (is_misuse || finding->kind == KIND_CRASH || finding->kind == KIND_OVER_RELEASE);
    case KIND_USE_AFTER_FREE:
        /* A call that only reads its handles has no serial number, so the stacks have to tell. */
        return is_fatal_there ||
               (finding_is_fatal(finding) && cause->finding->owner == OWNER_APPLICATION &&
                happens_inside(finding, cause->finding)) ||
               (is_misuse && !finding->class && cause->finding->class &&
                in_same_call(effect, cause) && happens_inside(finding, cause->finding));
    case KIND_OVER_RELEASE:
        return is_fatal_there || (is_misuse && concern_same_object(finding, cause->finding));
    case KIND_MEMORY_ERROR:
        return is_fatal_there;
    default:
        return false;
    }
}

void link_consequence(const Observation *effect, const GPtrArray *observations)
{
    const Observation *root = NULL;

    if (effect->finding->kind == KIND_SWALLOWED_ERROR || effect->finding->kind >= KIND_LEAK)
        return;
    EACH (const Observation *, cause, observations) {
        if (follows_from(effect, cause) && (!root || follows_from(root, cause)))
            root = cause;
    }
    effect->finding->caused_by = root ? root->finding->dedup_key : NULL;
}

void link_consequences(const GPtrArray *observations)
{
    EACH (const Observation *, effect, observations)
        link_consequence(effect, observations);
}
