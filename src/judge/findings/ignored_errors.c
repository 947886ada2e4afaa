#include "src/judge/findings/ignored_errors.h"

#include <signal.h>

#include "inject/calls.h"
#include "reports/model/frames.h"
#include "src/judge/evidence/fault_path.h"

enum {
    MOST_INSTRUCTIONS = 1024,
    LOWEST_ERROR = -4095,
};

/* One function on the fault's stack, together with those that were inlined into it. */
struct level {
    const struct ledger_event *record;
    const struct ledger_event *control; /* NULL without a control run */
    guint innermost;                    /* indexes into the stack */
    guint outermost;
};

enum likeness {
    DIFFERS,
    STOPS_EARLY, /* it did the same as far as it got */
    IS_SAME,
};

struct trail {
    FaultPath path;
    const Ledger *control;
    GArray *levels; /* from the function that called MPI outwards, as far as it was followed */
};

static void trail_clear(struct trail *trail)
{
    g_array_unref(trail->levels);
}

static const struct level *level_at(const struct trail *trail, guint number)
{
    return number < trail->levels->len ? &g_array_index(trail->levels, struct level, number) : NULL;
}

static const struct ledger_event *record_at_level(const Ledger *ledger, guint32 stack, guint level)
{
    EACH_EVENT (record, ledger, RECORD_WAY_OUT) {
        if (record->way_out.level == level && (!stack || record->way_out.fault_stack == stack))
            return record;
    }
    return NULL;
}

static struct trail trail_of(const Ledger *ledger, const Ledger *control)
{
    const struct ledger_event *fault = last_injected_fault(ledger);
    struct trail trail = {fault_path_of(ledger, fault), control,
                          g_array_new(false, false, sizeof(struct level))};
    const GPtrArray *stack = trail.path.stack;

    if (!fault || fault->kind != SITE_MPI_CALL)
        return trail;
    for (guint index = index_in(stack, first_frame_outside_mpi(stack)); index < stack->len;
         index++) {
        struct level level = {record_at_level(ledger, fault->stack, trail.levels->len),
                              control ? record_at_level(control, 0, trail.levels->len) : NULL,
                              index};
        g_autoptr(GPtrArray) start =
            ledger_addresses(ledger, level.record ? level.record->stack : 0, 1);
        const GPtrArray *frames = start->len ? start->pdata[0] : NULL;
        if (!frames || !frames_share_address(frame_at(frames, 0), frame_at(stack, index)))
            continue;
        index = level.outermost = index + frames->len - 1;
        g_array_append_val(trail.levels, level);
    }
    return trail;
}

static enum result_type result_type(const struct trail *trail, guint index)
{
    const Frame *frame = frame_at(trail->path.stack, index);

    return frame ? ledger_result_type(trail->path.ledger, frame) : RESULT_UNKNOWN;
}

/* An argument that equals the result in both runs, where those differ, is that result. */
static bool passes_result_on(const struct level *level)
{
    return level->record->way_out.received != level->control->way_out.received &&
           level->record->way_out.set_arguments & level->control->way_out.equal_arguments;
}

static enum likeness likeness(const struct trail *trail, const struct level *level)
{
    if (!level->control || passes_result_on(level) || level->record->way_out.lends_error)
        return DIFFERS;
    g_autoptr(GPtrArray) ran =
        ledger_addresses(trail->path.ledger, level->record->stack, MOST_INSTRUCTIONS);
    g_autoptr(GPtrArray) usual =
        ledger_addresses(trail->control, level->control->stack, MOST_INSTRUCTIONS);
    EACH (const GPtrArray *, frames, ran) {
        if (index_frames >= usual->len ||
            !frames_share_address(frame_at(frames, 0), frame_at(usual->pdata[index_frames], 0)))
            return DIFFERS;
    }
    if (ran->len == usual->len)
        return IS_SAME;
    return ran->len > 1 ? STOPS_EARLY : DIFFERS;
}

/* A function without a result leaves something in the register all the same. So without debug
 * information, only a few values count. */
static bool returns_error(const struct trail *trail, const struct level *callee,
                          const struct level *caller)
{
    int result = caller->record->way_out.received;
    int usual = caller->control ? caller->control->way_out.received : result;
    bool is_negative_code = result < 0 && result >= LOWEST_ERROR && usual >= 0;

    switch (result_type(trail, callee->outermost)) {
    case RESULT_INTEGER:
        return is_negative_code || (result != 0 && usual == 0);
    case RESULT_BOOLEAN:
        return (guint8)result != (guint8)usual;
    case RESULT_POINTER:
        return result == 0 && usual != 0;
    case RESULT_UNKNOWN:
        return is_negative_code || (result == trail->path.fault->hit.returned && usual == 0 &&
                                    (frame_at(trail->path.stack, callee->outermost)->module !=
                                         frame_at(trail->path.stack, caller->innermost)->module ||
                                     likeness(trail, callee) == IS_SAME));
    default:
        return false;
    }
}

static bool returns_success(const struct trail *trail, guint number)
{
    const struct level *caller = level_at(trail, number + 1);

    return caller && caller->record->way_out.received == 0 &&
           (!caller->control || caller->control->way_out.received == 0) &&
           result_type(trail, level_at(trail, number)->outermost) == RESULT_INTEGER;
}

/* A program that stops on purpose exits, or calls MPI_Abort. */
static bool broke_down(const Ledger *ledger, const struct evidence *evidence)
{
    return (ledger->header.signal && ledger->header.signal != SIGABRT) ||
           (ledger->header.ending == LEDGER_ENDED_BY_ERROR) || evidence->ending == ENDING_STOPPED;
}

bool may_have_ignored_error(const Ledger *ledger, const struct evidence *evidence)
{
    __attribute__((cleanup(trail_clear))) struct trail trail = trail_of(ledger, NULL);
    const struct level *last = level_at(&trail, trail.levels->len - 1);
    bool goes_on = last && (evidence->ending == ENDING_SUCCESS ||
                            (broke_down(ledger, evidence) && !last->record->way_out.set_arguments));

    for (guint number = 0; number < trail.levels->len; number++)
        goes_on |= returns_success(&trail, number);
    return goes_on;
}

/* The function may have left the error in a variable for its callers. That is ruled out if it has
 * reported success, or if they all carry on too. */
static bool carries_on(const struct trail *trail, guint first, const struct evidence *evidence)
{
    for (guint number = first; number < trail->levels->len; number++) {
        enum likeness how = likeness(trail, level_at(trail, number));
        if (how != IS_SAME)
            return how == STOPS_EARLY && broke_down(trail->path.ledger, evidence);
        if (number == first && returns_success(trail, number))
            return true;
    }
    return evidence->ending == ENDING_SUCCESS;
}

/* An inlined function that has a result and has run no further line has passed the error on. */
static guint index_of_dropper(const struct trail *trail, const struct level *level)
{
    guint index = level->innermost;

    for (; index < level->outermost && result_type(trail, index) != RESULT_OTHER; index++) {
        g_autoptr(GPtrArray) lines = entity_list_new();
        fault_path_way_out(&trail->path, index, lines);
        if (lines->len > 1)
            break;
    }
    return index;
}

/* Closing a file also writes its data. */
static bool only_frees(const char *call)
{
    const struct call_spec *spec = call_named(call);

    return spec && ((spec->role == ROLE_FREES && spec->class != CLASS_FILE) ||
                    spec->traits & ABANDONS_REQUEST);
}

static Finding *finding_at(const struct trail *trail, guint index)
{
    const FaultPath *path = &trail->path;
    g_autoptr(GPtrArray) stack = g_ptr_array_copy((GPtrArray *)path->stack, NULL, NULL);

    g_ptr_array_set_free_func(stack, NULL);
    g_ptr_array_remove_range(stack, 0, index);
    Finding *finding = finding_new(path->ledger, KIND_SWALLOWED_ERROR, OWNER_APPLICATION,
                                   ledger_text(path->ledger, path->fault->call), stack);
    finding->scope = ledger_scope_at(path->ledger, path->fault->serial);
    finding->revision = 3;
    finding->detail = text_of("It then ran the same instructions as when the call succeeds.");
    if (index > level_at(trail, 0)->innermost)
        add_labelled_stack(finding->other_stacks, "the error came from", path->stack);
    return finding;
}

static Ledger *control_for(const Ledger *ledger, const GPtrArray *paths)
{
    EACH (const char *, path, paths) {
        struct ledger_header header;
        g_autoptr(Ledger) control = ledger_peek(path, &header) && header.rank == ledger->header.rank
                                        ? ledger_load(path, NULL)
                                        : NULL;
        if (control && record_at_level(control, 0, 0))
            return g_steal_pointer(&control);
    }
    return NULL;
}

void find_ignored_error(const Ledger *ledger, const struct evidence *evidence, Collector *findings,
                        Collector *warnings)
{
    g_autoptr(Ledger) control = control_for(ledger, evidence->control_paths);
    __attribute__((cleanup(trail_clear))) struct trail trail = trail_of(ledger, control);
    guint last = 0; /* to get the error */

    while (level_at(&trail, last + 1) &&
           returns_error(&trail, level_at(&trail, last), level_at(&trail, last + 1)))
        last++;
    if (!level_at(&trail, last) || !carries_on(&trail, last, evidence))
        return;
    Finding *finding = finding_at(&trail, index_of_dropper(&trail, level_at(&trail, last)));
    collect(only_frees(finding->call) ? warnings : findings, finding, NULL)->event =
        trail.path.fault;
}
