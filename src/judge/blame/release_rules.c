/* Which release was one too many, for an over-release or a use after free. */
#include "common/ompi_facts.h"
#include "inject/sites.h"
#include "src/judge/blame/rules.h"
#include "src/judge/evidence/stack_overlap.h"

bool was_used_after_finalize(const struct symptom *symptom)
{
    const struct ledger_event *misuse = symptom->observation->event;

    return misuse && misuse->misuse.reason == MISUSE_FINALIZED;
}

struct suspect at_call_after_finalize(const struct symptom *symptom)
{
    return suspect_in_program(MISTAKE_AFTER_FINALIZE, symptom->finding->stack);
}

static struct suspect releaser_in(const GPtrArray *stack, enum mistake mistake,
                                  const struct symptom *symptom)
{
    guint index = symptom->finding->owner == OWNER_APPLICATION
                      ? index_in(stack, first_frame_outside_mpi(stack))
                      : skip_freeing_functions(stack, 0);

    return (struct suspect){mistake, stack, index, symptom->path};
}

struct suspect at_earlier_release(const struct symptom *symptom)
{
    return releaser_in(symptom->observation->earlier_release, MISTAKE_FREED_EARLY, symptom);
}

/* Of two lines that free one block, either may run first. Both get the same mistake, so that one
 * line is one defect in every scenario. */
struct suspect at_later_use(const struct symptom *symptom)
{
    const Finding *finding = symptom->finding;
    bool is_block = !finding->class && finding->kind == KIND_USE_AFTER_FREE &&
                    symptom->observation->earlier_release && symptom->path.fault;

    return releaser_in(finding->stack, is_block ? MISTAKE_FREED_EARLY : MISTAKE_USED_WHEN_DEAD,
                       symptom);
}

/* How many calls lie between the suspect and the fault's stack. */
static guint distance_from_fault(struct suspect suspect)
{
    struct overlap overlap = stack_overlap(suspect.stack, suspect.path.stack);

    return overlap.exists && overlap.in_first >= suspect.index ? overlap.in_first - suspect.index
                                                               : G_MAXUINT;
}

/* The release that the error path added is the one nearer to the fault's stack.
 *
 * If both are on that stack, a function and its caller have each released the object. In Open MPI
 * the caller is blamed, since some steps are meant to release their argument when they fail. A
 * program has no such convention, so there the inner function is blamed. */
bool error_path_released_first(const struct symptom *symptom)
{
    if (!symptom->observation->earlier_release || !symptom->path.fault)
        return false;
    struct suspect earlier = at_earlier_release(symptom);
    struct suspect later = at_later_use(symptom);
    bool is_inner_function =
        distance_from_fault(earlier) == 0 &&
        earlier.stack->len - earlier.index > later.stack->len - later.index &&
        (guint64)symptom->finding->subject_serial > symptom->path.fault->serial;
    return distance_from_fault(earlier) < distance_from_fault(later) ||
           (symptom->finding->owner == OWNER_APPLICATION && is_inner_function);
}

/* When a step frees the communicator itself and leaves MPI_COMM_NULL, every caller that cleans up
 * releases MPI_COMM_NULL. One edit in the step mends them all. Returns the communicator's death. */
static const struct ledger_event *death_in_step(const struct symptom *symptom)
{
    FaultPath path = symptom->path;

    if (!finding_is_of_null(symptom->finding) || !path.fault ||
        !site_releases_communicator(path.fault->kind))
        return NULL;
    EACH_EVENT (death, symptom->ledger, RECORD_DEATH) {
        struct suspect releaser = suspect_releaser(MISTAKE_UNKNOWN, death, path);
        if (death->death.birth_serial == symptom->observation->serial &&
            distance_from_fault(releaser) == 0 &&
            stack_overlap(releaser.stack, path.stack).in_second == 0)
            return death;
    }
    return NULL;
}

bool step_left_null(const struct symptom *symptom)
{
    return death_in_step(symptom);
}

struct suspect at_step_that_left_null(const struct symptom *symptom)
{
    return suspect_releaser(MISTAKE_NULL_LEFT_TO_CALLERS, death_in_step(symptom), symptom->path);
}

/* The shim does not step through callbacks. It notices a callback's release only when it is back in
 * the function that waits, and that function is not to blame. */
static const struct ledger_event *null_release(const struct symptom *symptom)
{
    EACH_EVENT (release, symptom->ledger, RECORD_NULL_RELEASE) {
        const Frame *frame = frame_at(ledger_stack(symptom->ledger, release->stack), 0);
        if (release->serial == symptom->observation->serial && frame &&
            !ompi_waits_for_requests(frame_function(frame)))
            return release;
    }
    return NULL;
}

bool null_release_was_seen(const struct symptom *symptom)
{
    return finding_is_of_null(symptom->finding) && null_release(symptom);
}

struct suspect at_null_release(const struct symptom *symptom)
{
    return suspect_releaser(MISTAKE_EXTRA_RELEASE, null_release(symptom), symptom->path);
}

static const struct ledger_event *death_in_call(const struct symptom *symptom)
{
    EACH_EVENT (death, symptom->ledger, RECORD_DEATH) {
        if (death->kind == symptom->observation->object->kind &&
            death->death.ordinal == symptom->finding->subject_ordinal &&
            death->serial == symptom->observation->serial)
            return death;
    }
    return NULL;
}

/* Every retain has its release here, but the clean-up has left a pointer to the dead object. */
bool died_while_held(const struct symptom *symptom)
{
    return !finding_is_of_null(symptom->finding) && symptom->path.fault && death_in_call(symptom);
}

struct suspect at_death(const struct symptom *symptom)
{
    return suspect_releaser(MISTAKE_FREED_WHILE_HELD, death_in_call(symptom), symptom->path);
}

/* If the over-release has destroyed the object, a later use has the stacks of both releases. */
static const Observation *later_use(const struct symptom *symptom)
{
    EACH (const Observation *, effect, symptom->neighbours) {
        if (effect->earlier_release && effect->finding->caused_by == symptom->finding->dedup_key &&
            effect->finding->owner == symptom->finding->owner)
            return effect;
    }
    return NULL;
}

bool use_followed(const struct symptom *symptom)
{
    return !finding_is_of_null(symptom->finding) && later_use(symptom);
}

struct suspect at_use_that_followed(const struct symptom *symptom)
{
    const Observation *effect = later_use(symptom);
    struct symptom use = {symptom->ledger, effect, effect->finding, symptom->neighbours,
                          fault_path_of(symptom->ledger, last_fault(symptom->ledger))};
    struct suspect suspect =
        error_path_released_first(&use) ? at_earlier_release(&use) : at_later_use(&use);

    suspect.needs_replay = has_wrong_count(symptom);
    return suspect;
}

struct suspect at_programs_release(const struct symptom *symptom)
{
    return (struct suspect){MISTAKE_EXTRA_RELEASE, symptom->finding->stack};
}
