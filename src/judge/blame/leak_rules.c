/* Where the release of a leaked object or block is missing. */
#include "common/ompi_facts.h"
#include "src/judge/blame/rules.h"
#include "src/judge/evidence/stack_overlap.h"
#include "src/judge/findings/other_class_leaks.h"

static const GPtrArray *birth_stack(const struct symptom *symptom)
{
    const struct ledger_event *object = symptom->observation->object;

    return object ? ledger_stack(symptom->ledger, object->stack) : symptom->finding->stack;
}

static const struct ledger_event *object_of_type(const struct symptom *symptom,
                                                 enum record_type type)
{
    const struct ledger_event *object = symptom->observation->object;

    return object && object->type == type ? object : NULL;
}

bool is_kept_by_request(const struct symptom *symptom)
{
    return symptom->observation->event && symptom->observation->event->type == RECORD_KEPT_ALIVE;
}

struct suspect at_pending_request(const struct symptom *symptom)
{
    return suspect_in_program(MISTAKE_KEEPS_ALIVE,
                              ledger_stack(symptom->ledger, symptom->observation->event->stack));
}

/* The function that got the handle may have passed it on to a caller, which then saw the error. */
bool program_saw_error(const struct symptom *symptom)
{
    struct overlap overlap = stack_overlap(symptom->finding->stack, symptom->path.stack);

    return overlap.exists && frame_at(symptom->finding->stack, overlap.in_first)->line;
}

struct suspect at_programs_failed_call(const struct symptom *symptom)
{
    const GPtrArray *stack = symptom->finding->stack;

    return (struct suspect){MISTAKE_NOT_FREED, stack,
                            stack_overlap(stack, symptom->path.stack).in_first, symptom->path};
}

struct suspect at_programs_call(const struct symptom *symptom)
{
    const GPtrArray *stack = symptom->finding->stack;
    const Frame *own = first_program_frame(stack);

    return (struct suspect){MISTAKE_NOT_FREED, stack, own && own->line ? index_in(stack, own) : 0,
                            symptom->path};
}

bool is_growing_list(const struct symptom *symptom)
{
    return object_of_type(symptom, RECORD_GROWING_LIST);
}

struct suspect at_taker_of_item(const struct symptom *symptom)
{
    struct suspect suspect = suspect_maker(birth_stack(symptom), NULL);

    suspect.mistake = MISTAKE_ITEM_NOT_RETURNED;
    return suspect;
}

bool was_retained_later(const struct symptom *symptom)
{
    const struct ledger_event *object = object_of_type(symptom, RECORD_LOST_OBJECT);

    return object &&
           (object->lost.retaining_call || lost_object_was_handed_out(symptom->ledger, object));
}

/* A communicator's destructor does not free its attributes. So a function that destroys a
 * communicator without ompi_comm_free loses them. Returns the record of that death. */
static const struct ledger_event *death_without_parts(const struct symptom *symptom)
{
    const struct ledger_event *object = object_of_type(symptom, RECORD_LOST_OBJECT);
    bool is_part = false;

    EACH (const Frame *, frame, birth_stack(symptom))
        is_part |= ompi_makes_parts(frame_function(frame));
    EACH_EVENT (death, symptom->ledger, RECORD_DEATH) {
        if (object && is_part && death->kind == CLASS_COMMUNICATOR &&
            death->death.held_class != CLASS_COMMUNICATOR &&
            death->death.birth_serial == object->serial)
            return death;
    }
    return NULL;
}

bool lost_parts_of_dead(const struct symptom *symptom)
{
    return symptom->path.fault && death_without_parts(symptom);
}

struct suspect at_release_without_parts(const struct symptom *symptom)
{
    return suspect_releaser(MISTAKE_PARTS_NOT_FREED, death_without_parts(symptom), symptom->path);
}

static const struct ledger_event *death_of_holder(const struct symptom *symptom)
{
    const struct ledger_event *object = object_of_type(symptom, RECORD_OBJECT);

    EACH_EVENT (death, symptom->ledger, RECORD_DEATH) {
        if (object && object->kind == CLASS_COMMUNICATOR &&
            death->death.held_class == object->kind &&
            death->death.held_ordinal == object->object.ordinal)
            return death;
    }
    return NULL;
}

bool lost_with_holder(const struct symptom *symptom)
{
    return symptom->path.fault && death_of_holder(symptom);
}

struct suspect at_holders_release(const struct symptom *symptom)
{
    return suspect_releaser(MISTAKE_HOLDER_RELEASED, death_of_holder(symptom), symptom->path);
}

/* A step that fails by itself has run, and what it made on the way is its own to free. */
static bool was_made_in_failed_step(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;
    struct overlap overlap = stack_overlap(birth_stack(symptom), path->stack);

    return path->fault->hit.is_real && overlap.exists && overlap.in_second == 0 &&
           frames_are_same_call(birth_stack(symptom)->pdata[overlap.in_first],
                                path->stack->pdata[0]);
}

/* A surplus reference is not the error path's if a later call took it, or if the call went on to
 * succeed. */
bool was_lost_in_failed_call(const struct symptom *symptom)
{
    const Observation *observation = symptom->observation;
    const struct ledger_event *fault = symptom->path.fault;

    return fault && !was_made_in_failed_step(symptom) &&
           (!observation->event || (observation->serial == observation->object->serial &&
                                    !(fault->flags & FLAG_SWALLOWED)));
}

/* The deepest function on both stacks owned the object and saw the error. A nonblocking creation
 * has no such function, and there the callback that ran the step is blamed. */
struct suspect at_failed_call(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;
    struct overlap overlap = stack_overlap(birth_stack(symptom), path->stack);
    bool is_shared = overlap.exists && frame_is_mpi(path->stack, overlap.in_second);

    return (struct suspect){MISTAKE_NOT_FREED, path->stack,
                            is_shared ? overlap.in_second : fault_path_step_owner(path), *path};
}

struct suspect at_maker(const struct symptom *symptom)
{
    return suspect_maker(birth_stack(symptom), symptom->finding->class);
}
