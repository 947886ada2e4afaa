#include "src/judge/blame/blame.h"

#include "common/ompi_facts.h"
#include "inject/sites.h"
#include "src/judge/blame/count_blame.h"
#include "src/judge/evidence/stack_overlap.h"
#include "src/judge/findings/errors.h"
#include "src/judge/findings/other_class_leaks.h"

static bool is_in_mpi(const GPtrArray *stack, guint index)
{
    return index < stack->len && frame_at(stack, index)->origin == ORIGIN_MPI;
}

static guint index_in(const GPtrArray *stack, const Frame *frame)
{
    guint index = 0;

    return frame && g_ptr_array_find((GPtrArray *)stack, frame, &index) ? index : 0;
}

static guint first_exported(const GPtrArray *stack)
{
    EACH (const Frame *, frame, stack) {
        if (frame->is_exported)
            return index_frame;
    }
    return 0;
}

static struct suspect in_fault_stack(enum mistake mistake, FaultPath path, guint index)
{
    return (struct suspect){mistake, path.stack, index, path};
}

/* The deepest function on both stacks owned the object and saw the error. A nonblocking creation
 * has none, and there it is the callback that ran the step. */
static struct suspect lost_after_fault(const GPtrArray *birth, FaultPath path)
{
    struct overlap overlap = stack_overlap(birth, path.stack);
    bool is_shared = overlap.exists && is_in_mpi(path.stack, overlap.in_second);

    return in_fault_stack(MISTAKE_NOT_FREED, path,
                          is_shared ? overlap.in_second : fault_path_step_owner(&path));
}

static struct suspect at_release(enum mistake mistake, const GPtrArray *stack, FaultPath path)
{
    return (struct suspect){mistake, stack, skip_freeing_functions(stack, 0), path};
}

/* The count is wrong, and only its history can say why. */
static struct suspect wrong_count(const Ledger *ledger, const Observation *observation)
{
    struct suspect suspect = suspect_from_history(ledger, observation);

    if (suspect.stack)
        return suspect;
    const char *note =
        "Only the call is known. With --history, a replay looks for the retain or the release.";
    if (ledger->header.flags & LEDGER_NO_WATCHPOINTS)
        note = "Only the call is known, since watchpoints are not available here; see commfault "
               "doctor.";
    else if (ledger_next(ledger, NULL, RECORD_HISTORY))
        note = "Only the call is known: every retain and release in the count's history has its "
               "match.";
    return (struct suspect){.note = note, .needs_replay = true};
}

static bool was_made_for_communicator(const GPtrArray *birth)
{
    EACH (const Frame *, frame, birth) {
        if (ompi_makes_parts(frame_function(frame)))
            return true;
    }
    return false;
}

/* For an object whose holders are not known, and whose count cannot be watched. */
static struct suspect lost_without_holders(const Ledger *ledger, const Observation *observation)
{
    const struct ledger_event *object = observation->object;
    const GPtrArray *birth = observation->finding->stack;
    FaultPath path = fault_path_in_call(ledger, lost_object_serial(object));

    if (object->lost.retaining_call || lost_object_was_handed_out(ledger, object))
        return (struct suspect){.note = "Only the call is known: a reference to the object was "
                                        "taken after its birth, and never released.",
                                .path = path};
    if (!path.fault)
        return suspect_maker(birth, observation->finding->class);
    /* What a communicator was given before the fault is up to whoever then destroyed that. */
    EACH_EVENT (death, ledger, RECORD_DEATH) {
        if (death->kind == CLASS_COMMUNICATOR && death->death.held_class != CLASS_COMMUNICATOR &&
            death->death.birth_serial == object->serial && was_made_for_communicator(birth))
            return at_release(MISTAKE_PARTS_NOT_FREED, ledger_stack(ledger, death->stack), path);
    }
    return lost_after_fault(birth, path);
}

static struct suspect lost_by_mpi(const Ledger *ledger, const Observation *observation)
{
    const struct ledger_event *object = observation->object;

    if (object->type == RECORD_LOST_OBJECT)
        return lost_without_holders(ledger, observation);
    const GPtrArray *birth = ledger_stack(ledger, object->stack);
    FaultPath path = fault_path_in_call(ledger, object->serial);

    EACH_EVENT (death, ledger, RECORD_DEATH) {
        if (object->kind == CLASS_COMMUNICATOR && path.fault &&
            death->death.held_class == object->kind &&
            death->death.held_ordinal == object->object.ordinal)
            return at_release(MISTAKE_HOLDER_RELEASED, ledger_stack(ledger, death->stack), path);
    }
    if (path.fault && observation->serial == object->serial &&
        !(path.fault->flags & FLAG_SWALLOWED && observation->event))
        return lost_after_fault(birth, path);
    return observation->event ? wrong_count(ledger, observation)
                              : suspect_maker(birth, observation->finding->class);
}

/* On an error path, the function that got the handle may only have passed it on to one that then
 * saw the error. */
static struct suspect lost_by_program(const Ledger *ledger, const Finding *finding,
                                      bool knows_success_path)
{
    FaultPath path = knows_success_path ? last_fault_path(ledger) : fault_path_in_call(ledger, 0);
    const Frame *own = first_program_frame(finding->stack);
    struct overlap overlap = stack_overlap(finding->stack, path.stack);
    struct suspect suspect = {MISTAKE_NOT_FREED, finding->stack, 0, path};

    if (overlap.exists && frame_at(finding->stack, overlap.in_first)->line) {
        suspect.index = overlap.in_first;
    } else if (own && own->line) {
        suspect.index = index_in(finding->stack, own);
    }
    return suspect;
}

static struct suspect lost_block(const Ledger *ledger, const Observation *observation)
{
    const Finding *finding = observation->finding;

    if (finding->owner == OWNER_APPLICATION)
        return lost_by_program(ledger, finding, true);
    return ledger->header.fired_rules && observation->serial == ledger->header.fault_serial
               ? lost_after_fault(finding->stack, last_fault_path(ledger))
               : suspect_maker(finding->stack, NULL);
}

/* How many calls away from the fault's stack a release happened. */
static guint distance_from_fault(const GPtrArray *stack, guint index, const FaultPath *path)
{
    struct overlap overlap = stack_overlap(stack, path->stack);

    return overlap.exists && overlap.in_first >= index ? overlap.in_first - index : G_MAXUINT;
}

static guint releaser_in(const GPtrArray *stack, enum owner owner)
{
    return owner == OWNER_APPLICATION ? index_in(stack, first_frame_outside_mpi(stack))
                                      : skip_freeing_functions(stack, 0);
}

/* Of two releases, the one that the error path itself added is to blame: the one nearer to the
 * fault's stack. Otherwise it is the later one. */
static struct suspect used_when_dead(const Ledger *ledger, const Observation *observation)
{
    const Finding *finding = observation->finding;
    const GPtrArray *earlier = observation->earlier_release;
    FaultPath path = last_fault_path(ledger);
    struct suspect later = {MISTAKE_USED_WHEN_DEAD, finding->stack,
                            releaser_in(finding->stack, finding->owner), path};

    if (!earlier || !path.fault)
        return later;
    guint index = releaser_in(earlier, finding->owner);
    guint distance = distance_from_fault(earlier, index, &path);
    guint later_distance = distance_from_fault(later.stack, later.index, &path);
    /* A step of Open MPI may be meant to release what it was given. A program's helper seldom is.
     */
    bool is_in_helper = finding->owner == OWNER_APPLICATION && distance == 0 &&
                        earlier->len - index > later.stack->len - later.index &&
                        (guint64)finding->subject_serial > path.fault->serial;
    if (distance < later_distance || is_in_helper)
        return (struct suspect){MISTAKE_FREED_EARLY, earlier, index, path};
    /* The same line may run first in one scenario and second in another. */
    if (!finding->class && finding->kind == KIND_USE_AFTER_FREE)
        later.mistake = MISTAKE_FREED_EARLY;
    return later;
}

/* When a step frees the communicator itself and leaves MPI_COMM_NULL, every caller that cleans up
 * releases that. One edit in the step mends them all. */
static struct suspect null_released(const Ledger *ledger, const Observation *observation)
{
    FaultPath path = fault_path_in_call(ledger, observation->serial);

    EACH_EVENT (death, ledger, RECORD_DEATH) {
        const GPtrArray *stack = ledger_stack(ledger, death->stack);
        if (path.fault && site_releases_communicator(path.fault->kind) &&
            death->death.birth_serial == observation->serial &&
            distance_from_fault(stack, skip_freeing_functions(stack, 0), &path) == 0 &&
            stack_overlap(stack, path.stack).in_second == 0)
            return at_release(MISTAKE_NULL_LEFT_TO_CALLERS, stack, path);
    }
    EACH_EVENT (release, ledger, RECORD_NULL_RELEASE) {
        const GPtrArray *stack = ledger_stack(ledger, release->stack);
        /* Callees run at full speed, so a callback's release is seen only back in the wait. */
        if (release->serial == observation->serial && stack->len > 0 &&
            !ompi_waits_for_requests(frame_function(frame_at(stack, 0))))
            return at_release(MISTAKE_EXTRA_RELEASE, stack, path);
    }
    return wrong_count(ledger, observation);
}

static struct suspect over_released(const Ledger *ledger, const Observation *observation,
                                    const GPtrArray *observations)
{
    const Finding *finding = observation->finding;

    if (g_ptr_array_find(finding->objects, intern("MPI_COMM_NULL"), NULL))
        return null_released(ledger, observation);
    FaultPath path = fault_path_in_call(ledger, observation->serial);
    /* Every retain has its release here, but the clean-up has left a pointer behind. */
    EACH_EVENT (death, ledger, RECORD_DEATH) {
        if (path.fault && finding->owner == OWNER_MPI && death->kind == observation->object->kind &&
            death->death.ordinal == finding->subject_ordinal &&
            death->serial == observation->serial)
            return at_release(MISTAKE_FREED_WHILE_HELD, ledger_stack(ledger, death->stack), path);
    }
    struct suspect counted =
        finding->owner == OWNER_MPI ? wrong_count(ledger, observation) : (struct suspect){0};
    if (counted.stack)
        return counted;
    /* If the object has died of it, the use that followed has both releases' stacks. */
    EACH (const Observation *, effect, observations) {
        if (!effect->earlier_release || effect->finding->caused_by != finding->dedup_key ||
            effect->finding->owner != finding->owner)
            continue;
        struct suspect suspect = used_when_dead(ledger, effect);
        suspect.needs_replay = counted.needs_replay;
        return suspect;
    }
    return finding->owner == OWNER_MPI ? counted
                                       : (struct suspect){MISTAKE_EXTRA_RELEASE, finding->stack};
}

/* The index of the outermost function that was given the error. */
static guint last_to_get_error(const FaultPath *path)
{
    guint last = fault_path_first_function(path);

    for (guint index = last + 1; is_in_mpi(path->stack, index); index++) {
        bool is_inlining_caller =
            frame_at(path->stack, index)->offset == frame_at(path->stack, index - 1)->offset;
        if (!is_inlining_caller && fault_path_received_error(path, index))
            last = index;
    }
    return last;
}

/* Whether that function was seen to return, and no error to come from it. */
static bool was_error_dropped(const FaultPath *path)
{
    if (!path->fault || path->fault->flags & FLAG_REPORTED)
        return false;
    guint last = last_to_get_error(path);
    guint caller = last + 1;
    bool may_be_ignored = !fault_must_be_reported(path->ledger, path->fault);
    /* Once a function has passed it on, such an error is no longer optional. */
    if (may_be_ignored && last == fault_path_first_function(path))
        return false;
    while (is_in_mpi(path->stack, caller) &&
           frame_at(path->stack, caller)->offset == frame_at(path->stack, last)->offset)
        caller++;
    return path->fault->flags & FLAG_SWALLOWED ||
           (is_in_mpi(path->stack, caller) && fault_path_was_followed(path, caller));
}

/* The index of the first function, from `index` outwards, that is not an inline one of a header. */
static guint skip_inline_helpers(const GPtrArray *stack, guint index)
{
    while (is_in_mpi(stack, index + 1) && frame_at(stack, index)->line &&
           g_str_has_suffix(frame_at(stack, index)->file, ".h"))
        index++;
    return index;
}

static struct suspect error_dropped(FaultPath path)
{
    const Ledger *ledger = path.ledger;
    struct suspect suspect = in_fault_stack(MISTAKE_ERROR_DROPPED, path, last_to_get_error(&path));

    if (!fault_path_was_followed(&path, 0)) {
        const char *obstacle = ledger_text(ledger, ledger->header.not_stepped);
        suspect.note = text_printf("The error may have been dropped by a caller of this function. "
                                   "It was not followed%s%s.",
                                   obstacle ? ": " : "", obstacle ? obstacle : "");
    }
    return suspect;
}

/* A crash under a function that is handling the error is in its clean-up. Any other crash after a
 * fault comes from what the failed step left behind. */
static struct suspect crashed(const Ledger *ledger, const Finding *finding)
{
    FaultPath path = last_fault_path(ledger);
    struct suspect here = at_release(MISTAKE_CRASH, finding->stack, path);

    if (finding->owner == OWNER_MPI)
        here.index = skip_inline_helpers(here.stack, here.index);
    if (!ledger->header.signal)
        return in_fault_stack(MISTAKE_ENDS_PROCESS, path, fault_path_step_owner(&path));
    if (!path.fault || finding->owner == OWNER_APPLICATION || path.fault->kind == SITE_ALLOC)
        return here;
    struct overlap overlap = stack_overlap(finding->stack, path.stack);
    bool is_in_clean_up =
        overlap.exists && is_in_mpi(path.stack, overlap.in_second) &&
        (!fault_path_was_followed(&path, 0) || fault_path_received_error(&path, overlap.in_second));
    /* The polling loop has no clean-up. It only comes upon what its callback has left behind. */
    if (overlap.in_second > fault_path_step_owner(&path) &&
        overlap.in_second < first_outside_polling(path.stack))
        is_in_clean_up = false;
    /* A step that the polling loop runs has more ways to go wrong than by its result. */
    if (was_error_dropped(&path) && !first_outside_polling(path.stack))
        return error_dropped(path);
    return is_in_clean_up ? here
                          : in_fault_stack(MISTAKE_LATER_CRASH, path, fault_path_step_owner(&path));
}

static struct suspect at_programs_call(enum mistake mistake, const GPtrArray *stack)
{
    return (struct suspect){mistake, stack, releaser_in(stack, OWNER_APPLICATION)};
}

static struct suspect find_suspect(const Ledger *ledger, const Observation *observation,
                                   const GPtrArray *observations, bool knows_success_path)
{
    const Finding *finding = observation->finding;
    const struct ledger_event *event = observation->event;
    FaultPath last = last_fault_path(ledger);

    switch (finding->kind) {
    case KIND_LEAK:
    case KIND_REF_LEAK:
        if (event && event->type == RECORD_KEPT_ALIVE)
            return at_programs_call(MISTAKE_KEEPS_ALIVE, ledger_stack(ledger, event->stack));
        return finding->owner == OWNER_APPLICATION
                   ? lost_by_program(ledger, finding, knows_success_path)
                   : lost_by_mpi(ledger, observation);
    case KIND_HEAP_LEAK:
        return lost_block(ledger, observation);
    case KIND_USE_AFTER_FREE:
    case KIND_MEMORY_ERROR:
        if (event && event->misuse.reason == MISUSE_FINALIZED)
            return at_programs_call(MISTAKE_AFTER_FINALIZE, finding->stack);
        return used_when_dead(ledger, observation);
    case KIND_OVER_RELEASE:
        return over_released(ledger, observation, observations);
    case KIND_SWALLOWED_ERROR:
        return error_dropped((FaultPath){ledger, event, ledger_stack(ledger, event->stack)});
    case KIND_WRONG_RESULT:
        if (finding->owner == OWNER_APPLICATION)
            return (struct suspect){MISTAKE_FAILED_CHECK, finding->stack};
        return (struct suspect){MISTAKE_WRONG_ANSWER, last.stack, first_exported(last.stack)};
    default:
        return crashed(ledger, finding);
    }
}

void blame_observations(const Ledger *ledger, const GPtrArray *observations,
                        bool knows_success_path)
{
    EACH (const Observation *, observation, observations) {
        Finding *finding = observation->finding;
        struct suspect suspect =
            find_suspect(ledger, observation, observations, knows_success_path);
        Blame *blame = suspect_to_blame(&suspect, finding);
        const struct ledger_event *shown =
            observation->event ? observation->event : observation->object;
        /* A call may also fail for real, as when the context ids have run out. */
        blame->is_on_error_path |=
            finding->owner == OWNER_MPI && shown && shown->flags & FLAG_FAULTED;
        g_ptr_array_add(finding->blames, blame);
        if (!finding->location && blame->stack->len > 0 &&
            !frame_is_in_workload(frame_at(blame->stack, 0)))
            finding->location = frame_place(frame_at(blame->stack, 0));
    }
}

Blame *blame_hang(const Ledger *ledger, const Finding *hang)
{
    FaultPath path = last_fault_path(ledger);
    const GPtrArray *stack = ledger_stack(ledger, ledger->header.waiting_stack);
    struct overlap overlap = stack_overlap(stack, path.stack);
    struct suspect suspect = {MISTAKE_HANG, stack, overlap.in_first, path};

    if (hang->owner == OWNER_APPLICATION) {
        suspect.index = index_in(stack, first_frame_outside_mpi(stack));
    } else if (was_error_dropped(&path)) {
        suspect = error_dropped(path);
    } else if (path.fault && (!overlap.exists || !is_in_mpi(stack, overlap.in_first))) {
        suspect = in_fault_stack(MISTAKE_HANG, path,
                                 MAX(fault_path_step_owner(&path), last_to_get_error(&path)));
    } else if (!path.fault || overlap.in_first < first_outside_polling(stack)) {
        /* Where in the polling loop the rank was interrupted is a matter of chance. */
        suspect.index = first_outside_polling(stack);
    } else {
        /* From the function that handles the error, inwards to the last one that is not waiting. */
        for (const Frame *callee;
             suspect.index > 0 && (callee = frame_at(stack, suspect.index - 1)); suspect.index--) {
            if (ompi_waits_for_caller(frame_function(callee)) || callee->origin != ORIGIN_MPI ||
                (!callee->function && callee->module != frame_at(stack, suspect.index)->module))
                break;
        }
    }
    if (hang->owner == OWNER_MPI)
        suspect.index = skip_inline_helpers(suspect.stack, suspect.index);
    return suspect_to_blame(&suspect, hang);
}
