#include "src/judge/blame/suspect.h"

#include "common/ompi_facts.h"
#include "reports/model/identity.h"
#include "src/judge/evidence/stack_overlap.h"

struct suspect suspect_maker(const GPtrArray *birth, const char *class)
{
    guint owner = 0;

    /* Nameless functions count as constructors if one calls them. The polling loop is none. */
    EACH (const Frame *, frame, birth) {
        if (g_strcmp0(frame->function, OMPI_PROGRESS_FUNCTION) == 0)
            break;
        if (ompi_makes_for_caller(frame_function(frame), class) ||
            ((frame->origin == ORIGIN_SYSTEM || frame_is_in_pmix(frame)) && index_frame == owner))
            owner = index_frame + 1;
        else if (frame->origin != ORIGIN_MPI || (frame->is_exported && index_frame >= owner))
            break;
    }
    const Frame *frame = frame_at(birth, owner);
    return (struct suspect){MISTAKE_NOT_FREED, birth,
                            owner > 0 && (!frame || frame->origin != ORIGIN_MPI) ? owner - 1
                                                                                 : owner};
}

struct suspect suspect_releaser(enum mistake mistake, const struct ledger_event *event,
                                FaultPath path)
{
    const GPtrArray *stack = ledger_stack(path.ledger, event->stack);

    return (struct suspect){mistake, stack, skip_freeing_functions(stack, 0), path};
}

struct suspect suspect_step_owner(enum mistake mistake, const FaultPath *path)
{
    return (struct suspect){mistake, path->stack, fault_path_step_owner(path), *path};
}

struct suspect suspect_in_program(enum mistake mistake, const GPtrArray *stack)
{
    return (struct suspect){mistake, stack, index_in(stack, first_frame_outside_mpi(stack))};
}

struct suspect outside_headers(struct suspect suspect)
{
    while (frame_is_mpi(suspect.stack, suspect.index + 1)) {
        const Frame *frame = frame_at(suspect.stack, suspect.index);
        if (!frame || !frame->line || !g_str_has_suffix(frame->file, ".h"))
            break;
        suspect.index++;
    }
    return suspect;
}

guint skip_freeing_functions(const GPtrArray *stack, guint index)
{
    for (const Frame *frame;
         (frame = frame_at(stack, index + 1)) && frame->origin != ORIGIN_UNKNOWN; index++) {
        const Frame *own = frame_at(stack, index);
        if (own->origin != ORIGIN_SYSTEM &&
            !(ompi_frees_for_caller(frame_function(own)) && frame->origin == ORIGIN_MPI))
            break;
    }
    return index;
}

static void add_way_out(Blame *blame, const struct suspect *suspect,
                        const struct ledger_event *lost)
{
    struct overlap overlap = stack_overlap(blame->stack, suspect->path.stack);

    /* If the blamed function was called later, it has no way out of its own. */
    if (!overlap.exists || overlap.in_first > 0)
        return;
    const char *obstacle = fault_path_way_out(&suspect->path, overlap.in_second, blame->way_out);
    if (lost && blame->mistake == MISTAKE_NOT_FREED)
        blame->variable = fault_path_variable(&suspect->path, overlap.in_second, lost);
    /* The program's own functions are followed only in a replay. */
    if (obstacle && frame_at(blame->stack, 0)->line &&
        frame_at(blame->stack, 0)->origin != ORIGIN_MPI &&
        !suspect->path.ledger->header.not_stepped) {
        blame->needs_replay = true;
        obstacle = "the program's functions are followed in the replay that a sweep or --history "
                   "makes, up to an exception or a longjmp";
    }
    if (obstacle && !blame->note)
        blame->note = text_printf("The way out shows only the failed call: %s.", obstacle);
}

Blame *suspect_to_blame(const struct suspect *suspect, const Finding *finding,
                        const struct ledger_event *lost)
{
    Blame *blame = entity_new(&blame_schema);
    const Frame *blamed = suspect->stack ? frame_at(suspect->stack, suspect->index) : NULL;
    /* A tail call may leave no frame of Open MPI's. The caller is not to blame for that. */
    bool is_usable =
        blamed && (finding->owner == OWNER_APPLICATION || blamed->origin == ORIGIN_MPI ||
                   (blamed->origin == ORIGIN_BINDING && finding->kind == KIND_HEAP_LEAK) ||
                   (finding->is_owner_unknown && suspect->mistake == MISTAKE_CRASH) ||
                   (blamed->origin == ORIGIN_LIBRARY && !frame_is_in_workload(blamed) &&
                    finding_is_fatal(finding)));

    for (guint index = suspect->index; is_usable && index < suspect->stack->len; index++)
        g_ptr_array_add(blame->stack, entity_ref(frame_at(suspect->stack, index)));
    blame->mistake = suspect->mistake;
    blame->note = text_of(suspect->note);
    blame->needs_replay = suspect->needs_replay;
    blame->damage = suspect->damage;
    blame->is_on_error_path = suspect->path.fault != NULL;
    blame->key = blame_key_of(blame, finding);
    if (suspect->path.fault)
        add_way_out(blame, suspect, lost);
    return blame;
}
