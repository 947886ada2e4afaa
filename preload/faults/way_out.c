#include "preload/faults/way_out.h"

#include <sys/param.h>

#include "inject/sites.h"
#include "inject/variables.h"
#include "preload/base/debugger.h"
#include "preload/base/ledger_writer.h"
#include "preload/base/traps.h"
#include "preload/faults/holdings.h"
#include "preload/faults/stepper.h"
#include "preload/ompi/layout.h"

enum {
    MAX_FOLLOWED_FAULTS = 16,
    MAX_INSTRUCTIONS = 1024,
};

static bool is_off;
static bool enters_program;
static bool is_control;

/* The stacks of the faults that have been followed. A repeat would show nothing new. */
static uint32_t fault_stacks[MAX_FOLLOWED_FAULTS];
static unsigned fault_count;

/* The fault, and the function on its stack, that is being followed. */
static struct {
    uint64_t serial;
    uint32_t level;
    struct ledger_event *record;
    const char *resumed_at;
    uint64_t frames[MAX_INSTRUCTIONS];
    size_t frame_count;
    unsigned argument_count; /* of the calls that it has made */
    intptr_t lent_error;     /* the address of the error, if the running callee was given that */
    int32_t null_count;      /* of MPI_COMM_NULL, when it was last read */
    bool has_released_null;
} current;

static void save_instructions(void)
{
    if (!current.record)
        return;
    uint32_t earlier = current.record->stack;
    current.record->stack = ledger_add_frames(current.frames, current.frame_count);
    ledger_release_chain(earlier);
}

static void on_resumed(const struct registers *registers, const void *returns_to)
{
    const void *address = registers->instruction;

    holdings_record(registers, returns_to, fault_stacks[fault_count - 1], current.level);
    save_instructions();
    current.resumed_at = address;
    current.frames[0] = module_encode_frame(address);
    current.frame_count = 1;
    current.argument_count = 0;
    current.lent_error = 0;
    current.record = ledger_event(ledger_add_event(
        RECORD_WAY_OUT, &(struct ledger_event){.serial = current.serial,
                                               .way_out = {fault_stacks[fault_count - 1],
                                                           current.level++, registers->result}}));
    save_instructions();
}

static void record_null_release(uint32_t stack)
{
    current.has_released_null = true;
    ledger_add_event(RECORD_NULL_RELEASE, &(struct ledger_event){.kind = CLASS_COMMUNICATOR,
                                                                 .stack = stack,
                                                                 .serial = current.serial});
}

/* The code with which the program's call was failed, or 0. */
static int injected_code(void)
{
    const struct ledger_event *fault =
        ledger.header->last_fault ? ledger_event(ledger.header->last_fault) : NULL;

    return fault && fault->kind == SITE_MPI_CALL ? fault->hit.returned : 0;
}

static void on_stepped(const void *instruction)
{
    uint64_t frame =
        current.frames[0] + (uint64_t)((const char *)instruction - current.resumed_at) + 1;
    size_t index = 1;

    /* Fortran passes its error variable to the next MPI call too, but that overwrites it. */
    if (current.lent_error && memory_holds(current.lent_error, injected_code()))
        current.record->way_out.lends_error = true;
    current.lent_error = 0;
    /* Releases are inlined, so only the count shows that the last instruction was one. */
    if (!current.has_released_null && layout_count(layout_null_communicator()) < current.null_count)
        record_null_release(stack_capture_interrupted(false));
    while (index < current.frame_count && current.frames[index] != frame)
        index++;
    if (index == current.frame_count && index < MAX_INSTRUCTIONS)
        current.frames[current.frame_count++] = frame;
}

static void on_call(const struct registers *now, const struct registers *earlier)
{
    for (int index = 0; current.record && index < ARGUMENT_REGISTERS; index++) {
        uint64_t bit = (uint64_t)1 << MIN(current.argument_count, 63);
        current.argument_count++;
        bool was_set = now->arguments[index] != earlier->arguments[index];
        if (was_set && injected_code() && memory_holds(now->arguments[index], injected_code()))
            current.lent_error = now->arguments[index];
        if ((int)now->arguments[index] != current.record->way_out.received)
            continue;
        current.record->way_out.equal_arguments |= bit;
        if (was_set)
            current.record->way_out.set_arguments |= bit;
    }
}

void way_out_start(void)
{
    const char *extent = variable_value(VARIABLE_STEP);

    is_off = extent && strcasecmp(extent, "off") == 0;
    is_control = extent && strcasecmp(extent, "control") == 0;
    enters_program = is_control || (extent && strcasecmp(extent, "program") == 0);
    if (enters_program && PROCESSOR_CAN_STEP && !shim.under_valgrind && !debugger_is_attached())
        traps_take_over();
}

bool way_out_is_control(void)
{
    return is_control;
}

static bool has_been_followed(const struct stack *stack)
{
    for (unsigned index = 0; index < fault_count; index++) {
        if (fault_stacks[index] == stack->slot)
            return true;
    }
    return false;
}

static const char *begin(const struct stack *stack, uint64_t serial)
{
    static const struct stepper_events events = {on_resumed, on_stepped, on_call,
                                                 save_instructions};

    if (is_off)
        return "COMMFAULT_STEP is off";
    if (shim.is_brief)
        return "a forked scenario skipped it for speed, but the replay command follows it";
    if (fault_count == MAX_FOLLOWED_FAULTS)
        return "only the first 16 different faults of a rank are followed";
    if (stepper_is_running())
        return "the way out of an earlier fault was still being followed";
    fault_stacks[fault_count++] = stack->slot;
    current.serial = serial;
    current.level = 0;
    current.record = NULL;
    current.null_count = layout_count(layout_null_communicator());
    current.has_released_null = false;
    return stepper_start(stack, enters_program, &events);
}

void way_out_follow(const struct stack *stack, uint64_t serial)
{
    const char *obstacle = has_been_followed(stack) ? NULL : begin(stack, serial);

    if (obstacle && !ledger.header->not_stepped)
        ledger.header->not_stepped = ledger_add_text(obstacle);
}

void way_out_at_error_handler(void)
{
    if (!enters_program)
        stepper_stop();
}

void way_out_note_release(const void *communicator, const void *function)
{
    if (communicator == layout_null_communicator() && fault_count && !current.has_released_null)
        record_null_release(stack_capture_entering(function));
}
