/* Where an error was mishandled, for swallowed errors, wrong results, crashes and hangs. */
#include "common/ompi_facts.h"
#include "inject/sites.h"
#include "src/judge/blame/rules.h"
#include "src/judge/evidence/stack_overlap.h"

static bool is_inlined_into_caller(const GPtrArray *stack, guint index)
{
    return frame_at(stack, index)->offset == frame_at(stack, index + 1)->offset;
}

/* The index of the outermost function that was given the error. */
static guint last_to_get_error(const FaultPath *path)
{
    guint last = fault_path_first_function(path);

    for (guint index = last + 1; frame_is_mpi(path->stack, index); index++) {
        if (!is_inlined_into_caller(path->stack, index - 1) &&
            fault_path_received_error(path, index))
            last = index;
    }
    return last;
}

/* Whether that function was seen to return, and to pass no error on. A step that the polling loop
 * runs can cause a crash in other ways than by its result, so it is not judged by that. */
bool error_was_dropped(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;

    if (!path->fault || path->fault->flags & FLAG_REPORTED ||
        (symptom->finding->kind == KIND_CRASH && first_outside_polling(path->stack)))
        return false;
    guint last = last_to_get_error(path);
    /* Open MPI may ignore some errors, but not after a function has chosen to pass one on. */
    if (!fault_must_be_reported(path->ledger, path->fault) &&
        last == fault_path_first_function(path))
        return false;
    while (frame_is_mpi(path->stack, last + 1) && is_inlined_into_caller(path->stack, last))
        last++;
    return path->fault->flags & FLAG_SWALLOWED ||
           (frame_is_mpi(path->stack, last + 1) && fault_path_was_followed(path, last + 1));
}

struct suspect at_dropped_error(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;
    const char *obstacle = ledger_text(path->ledger, path->ledger->header.not_stepped);
    struct suspect suspect = {MISTAKE_ERROR_DROPPED, path->stack, last_to_get_error(path), *path};

    if (!fault_path_was_followed(path, 0))
        suspect.note = text_printf("The error may have been dropped by a caller of this function. "
                                   "It was not followed%s%s.",
                                   obstacle ? ": " : "", obstacle ? obstacle : "");
    return symptom->finding->kind == KIND_HANG ? outside_headers(suspect) : suspect;
}

struct suspect at_ignoring_line(const struct symptom *symptom)
{
    return (struct suspect){MISTAKE_ERROR_IGNORED, symptom->finding->stack, 0, symptom->path};
}

struct suspect at_own_check(const struct symptom *symptom)
{
    return (struct suspect){MISTAKE_FAILED_CHECK, symptom->finding->stack};
}

struct suspect at_answering_function(const struct symptom *symptom)
{
    EACH (const Frame *, frame, symptom->path.stack) {
        if (frame->is_exported)
            return (struct suspect){MISTAKE_WRONG_ANSWER, symptom->path.stack, index_frame};
    }
    return (struct suspect){MISTAKE_WRONG_ANSWER, symptom->path.stack};
}

bool ended_without_signal(const struct symptom *symptom)
{
    return !symptom->ledger->header.signal;
}

struct suspect at_ending_step(const struct symptom *symptom)
{
    return suspect_step_owner(MISTAKE_ENDS_PROCESS, &symptom->path);
}

/* That fault runs none of Open MPI's code, so only the program can have reacted badly to it. */
bool follows_failed_mpi_call(const struct symptom *symptom)
{
    return symptom->path.fault && symptom->path.fault->kind == SITE_MPI_CALL;
}

struct suspect at_call_that_crashed(const struct symptom *symptom)
{
    struct suspect suspect = suspect_in_program(MISTAKE_CRASH, symptom->finding->stack);

    suspect.path = symptom->path;
    return suspect;
}

/* Whether the crash came under the function that was given the null pointer. That is the one that
 * allocated, or the caller of those that only make an object for it. */
bool used_failed_allocation(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;

    if (!path->fault || path->fault->kind != SITE_ALLOC)
        return false;
    struct overlap overlap = stack_overlap(symptom->finding->stack, path->stack);
    for (guint index = 0; overlap.exists && index < overlap.in_second; index++) {
        const char *function = frame_function(frame_at(path->stack, index));
        if (frame_is_mpi(path->stack, index) && !ompi_allocates_for_caller(function) &&
            !ompi_makes_for_caller(function, "group"))
            return false;
    }
    return overlap.exists && frame_is_mpi(path->stack, overlap.in_second);
}

/* This may be a helper in a header: in a debug build, OBJ_NEW itself lacks the check. */
struct suspect at_unchecked_allocation(const struct symptom *symptom)
{
    const GPtrArray *stack = symptom->finding->stack;

    return (struct suspect){MISTAKE_CRASH, stack,
                            stack_overlap(stack, symptom->path.stack).in_first, symptom->path};
}

/* After any other failed allocation, the function that uses the null pointer lacks the check. */
bool crashed_by_itself(const struct symptom *symptom)
{
    return !symptom->path.fault || symptom->finding->owner == OWNER_APPLICATION ||
           symptom->path.fault->kind == SITE_ALLOC;
}

/* Whether the crash came under a function that was handling the error. The polling loop handles
 * none: it only comes upon what its callback has left behind. */
bool crashed_in_clean_up(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;
    struct overlap overlap = stack_overlap(symptom->finding->stack, path->stack);
    guint shared = overlap.in_second;

    return overlap.exists && frame_is_mpi(path->stack, shared) &&
           (!fault_path_was_followed(path, 0) || fault_path_received_error(path, shared)) &&
           (shared <= fault_path_step_owner(path) || shared >= first_outside_polling(path->stack));
}

static guint skip_waits(const GPtrArray *stack, guint index)
{
    while (frame_is_mpi(stack, index + 1) &&
           g_str_has_prefix(frame_function(frame_at(stack, index)) ?: "", OMPI_WAIT_PREFIX))
        index++;
    return index;
}

struct suspect at_crash(const struct symptom *symptom)
{
    const GPtrArray *stack = symptom->finding->stack;

    /* A wait that crashes was given a bad request. */
    struct suspect suspect = {MISTAKE_CRASH, stack,
                              skip_waits(stack, skip_freeing_functions(stack, 0)), symptom->path};

    return symptom->finding->owner == OWNER_MPI ? outside_headers(suspect) : suspect;
}

/* Says what the function at this index has left wrong, or returns NULL. */
static const char *damage_by(const FaultPath *path, guint index)
{
    static const char *const damages[DAMAGE_COUNT] = {
        [DAMAGE_RETURNED_TWICE] = "a request is returned twice",
        [DAMAGE_STILL_PENDING] = "a request stays pending"};

    EACH_EVENT (damage, path->ledger, RECORD_DAMAGE) {
        struct overlap overlap =
            stack_overlap(ledger_stack(path->ledger, damage->stack), path->stack);
        if (damage->damage.reason < DAMAGE_COUNT && overlap.exists && overlap.in_second <= index)
            return text_of(damages[damage->damage.reason]);
    }
    EACH_EVENT (death, path->ledger, RECORD_DEATH) {
        struct overlap overlap =
            stack_overlap(ledger_stack(path->ledger, death->stack), path->stack);
        if (death->kind == CLASS_COMMUNICATOR && overlap.exists && overlap.in_second <= index)
            return text_of("the new communicator is freed while still in use");
    }
    return NULL;
}

struct suspect at_failed_step(const struct symptom *symptom)
{
    struct suspect suspect = suspect_step_owner(MISTAKE_LATER_CRASH, &symptom->path);
    const GPtrArray *stack = symptom->finding->stack;
    const Frame *crashed = frame_at(stack, skip_freeing_functions(stack, 0));
    struct overlap overlap = stack_overlap(stack, symptom->path.stack);

    suspect.damage = damage_by(&symptom->path, suspect.index);
    if (!suspect.damage && overlap.exists && overlap.in_second == 0)
        suspect.damage = text_of("the failed step's result is used unchecked");
    if (crashed)
        suspect.note = text_printf("The crash itself is at %s.", frame_text(crashed));
    return suspect;
}

static const GPtrArray *waiting_stack(const struct symptom *symptom)
{
    return ledger_stack(symptom->ledger, symptom->ledger->header.waiting_stack);
}

struct suspect at_programs_wait(const struct symptom *symptom)
{
    struct suspect suspect = suspect_in_program(MISTAKE_HANG, waiting_stack(symptom));

    suspect.path = symptom->path;
    return suspect;
}

bool waits_outside_failed_call(const struct symptom *symptom)
{
    struct overlap overlap = stack_overlap(waiting_stack(symptom), symptom->path.stack);

    return symptom->path.fault &&
           (!overlap.exists || !frame_is_mpi(waiting_stack(symptom), overlap.in_first));
}

struct suspect at_last_to_get_error(const struct symptom *symptom)
{
    struct suspect suspect = suspect_step_owner(MISTAKE_HANG, &symptom->path);

    suspect.index = MAX(suspect.index, last_to_get_error(&symptom->path));
    return outside_headers(suspect);
}

/* Where in the polling loop the rank was interrupted is a matter of chance. */
bool waits_in_polling_loop(const struct symptom *symptom)
{
    const GPtrArray *stack = waiting_stack(symptom);

    return !symptom->path.fault ||
           stack_overlap(stack, symptom->path.stack).in_first < first_outside_polling(stack);
}

struct suspect at_polling_caller(const struct symptom *symptom)
{
    const GPtrArray *stack = waiting_stack(symptom);
    struct suspect suspect = outside_headers(
        (struct suspect){MISTAKE_HANG, stack, first_outside_polling(stack), symptom->path});

    suspect.index = skip_waits(stack, suspect.index);
    return suspect;
}

/* Goes from the function that handles the error inwards, to the last one that is not just waiting
 * for its caller. */
struct suspect at_waiting_function(const struct symptom *symptom)
{
    const GPtrArray *stack = waiting_stack(symptom);
    const FaultPath *path = &symptom->path;
    struct overlap overlap = stack_overlap(stack, path->stack);
    guint index = overlap.in_first;

    for (const Frame *callee; index > 0 && (callee = frame_at(stack, index - 1)); index--) {
        if (ompi_waits_for_caller(frame_function(callee)) || callee->origin != ORIGIN_MPI ||
            (!callee->function && callee->module != frame_at(stack, index)->module))
            break;
    }
    /* If that function is still in the call that failed, its callee has gone on with a tail call.
     */
    if (overlap.exists && index == overlap.in_first && overlap.in_second > 0 &&
        frames_are_same_call(frame_at(stack, index), frame_at(path->stack, overlap.in_second)))
        return (struct suspect){MISTAKE_HANG, path->stack, overlap.in_second - 1, *path};
    return outside_headers((struct suspect){MISTAKE_HANG, stack, index, *path});
}
