#include "preload/faults/stepper.h"

#include <fcntl.h>
#include <unistd.h>

#include "preload/base/debugger.h"
#include "preload/base/lock.h"
#include "preload/base/processor.h"
#include "preload/base/traps.h"
#include "preload/faults/probes.h"
#include "preload/ompi/layout.h"

enum {
    /* A function that takes more is in a loop, such as a wait. The rest of it runs at full speed.
     */
    MAX_STEPS_IN_FUNCTION = 3000
};

static struct {
    enum {
        IDLE,
        AWAITING_BREAKPOINT,
        PASSING_BREAKPOINT, /* a deeper call of the same function has reached it */
        STEPPING,
    } state;
    const struct stepper_events *events;
    const struct stack *stack;
    bool enters_program;
    unsigned next_frame; /* the index in the stack of the return address that comes next */
    const struct module *module;
    unsigned steps;
    struct registers previous;
    struct registers after_call; /* when the last callee had returned */
    bool has_left_mpi;
    struct {
        const unsigned char *address;
        unsigned char original;
        void *const
            *stack_pointer; /* when it was set; the call that we wait for returns above it */
        bool is_in_next_frame;
    } breakpoint;
} stepper;

static _Thread_local bool is_followed_thread;

static bool set_breakpoint(const void *address, void *const *stack_pointer, bool is_in_next_frame)
{
    probe_lift(address);
    stepper.breakpoint.address = address;
    stepper.breakpoint.original = *stepper.breakpoint.address;
    stepper.breakpoint.stack_pointer = stack_pointer;
    stepper.breakpoint.is_in_next_frame = is_in_next_frame;
    stepper.state = code_patch(address, &(unsigned char){BREAKPOINT_INSTRUCTION}, 1)
                        ? AWAITING_BREAKPOINT
                        : IDLE;
    return stepper.state != IDLE;
}

static void give_up(void)
{
    if (stepper.state == AWAITING_BREAKPOINT)
        code_patch(stepper.breakpoint.address, &stepper.breakpoint.original, 1);
    stepper.state = IDLE;
}

/* Skips the frames of the shim, the C library and the bindings. NULL when none is left. */
static const void *next_return_address(void)
{
    for (; stepper.next_frame < stepper.stack->depth; stepper.next_frame++) {
        const void *address = stepper.stack->addresses[stepper.next_frame];
        const struct module *module = module_at(address);
        if (!module)
            return NULL;
        if (address_is_in_shim(address) || module->role == MODULE_SYSTEM ||
            module->role == MODULE_BINDING)
            continue;
        return module->role == MODULE_MPI || stepper.enters_program ? address : NULL;
    }
    return NULL;
}

static void run_to(const void *address, bool is_in_next_frame, ucontext_t *context)
{
    processor_set_stepping(context, false);
    stepper.events->paused();
    stepper.state = IDLE;
    if (address)
        set_breakpoint(address, processor_registers(context).stack_pointer, is_in_next_frame);
}

static void enter_next_frame(const struct registers *now, ucontext_t *context)
{
    stepper.next_frame++;
    stepper.module = module_at(now->instruction);
    /* A copy of the error that MPI has left in a register would hide the program's own. */
    if (stepper.module && stepper.module->role != MODULE_MPI && !stepper.has_left_mpi) {
        stepper.has_left_mpi = true;
        processor_clear_arguments(context);
    }
    stepper.after_call = processor_registers(context);
    stepper.steps = 0;
    stepper.events->resumed(now, stepper.next_frame < stepper.stack->depth
                                     ? stepper.stack->addresses[stepper.next_frame]
                                     : NULL);
}

static void step(const struct registers *now, ucontext_t *context)
{
    probe_pass(now->instruction);
    /* A system call may block SIGTRAP or start a thread, and a step after either would be fatal. */
    if (++stepper.steps > MAX_STEPS_IN_FUNCTION || processor_is_at_system_call(now)) {
        run_to(next_return_address(), true, context);
        return;
    }
    stepper.events->stepped(now->instruction);
    stepper.previous = *now;
    stepper.state = STEPPING;
    processor_set_stepping(context, true);
}

/* A call has pushed the address of the instruction that follows it, and has gone elsewhere. */
static bool has_just_called(const struct registers *now)
{
    if (now->stack_pointer != stepper.previous.stack_pointer - 1)
        return false;
    uintptr_t length = (uintptr_t)*now->stack_pointer - (uintptr_t)stepper.previous.instruction;
    uintptr_t advance = (uintptr_t)now->instruction - (uintptr_t)stepper.previous.instruction;
    return length > 0 && length <= LONGEST_INSTRUCTION && advance != length;
}

static void after_step(const struct registers *now, ucontext_t *context)
{
    bool has_returned = now->stack_pointer == stepper.previous.stack_pointer + 1 &&
                        *stepper.previous.stack_pointer == now->instruction;

    if (has_just_called(now)) {
        stepper.events->calls(now, &stepper.after_call);
        run_to(*now->stack_pointer, false, context);
    } else if (has_returned && now->instruction == next_return_address()) {
        enter_next_frame(now, context);
        step(now, context);
    } else if (has_returned || module_at(now->instruction) != stepper.module) {
        /* It has returned to a frame that is not followed, or has ended in a tail call. */
        if (!has_returned)
            stepper.events->calls(now, &stepper.after_call);
        run_to(next_return_address(), true, context);
    } else {
        step(now, context);
    }
}

static void after_breakpoint(const struct registers *now, ucontext_t *context)
{
    if (now->stack_pointer <= stepper.breakpoint.stack_pointer) {
        stepper.previous = *now;
        stepper.state = PASSING_BREAKPOINT;
        processor_set_stepping(context, true);
        return;
    }
    stepper.after_call = *now;
    if (stepper.breakpoint.is_in_next_frame)
        enter_next_frame(now, context);
    step(now, context);
}

static void follow(bool is_at_breakpoint, ucontext_t *context)
{
    struct registers now = processor_registers(context);

    if (is_at_breakpoint) {
        after_breakpoint(&now, context);
    } else if (now.instruction == stepper.previous.instruction) {
        return; /* a watchpoint's signal, with no step since the last one */
    } else if (stepper.state == STEPPING) {
        after_step(&now, context);
    } else {
        processor_set_stepping(context, false);
        set_breakpoint(stepper.breakpoint.address, stepper.breakpoint.stack_pointer,
                       stepper.breakpoint.is_in_next_frame);
    }
}

static bool on_trap(const siginfo_t *info, ucontext_t *context)
{
    const unsigned char *trapped = processor_registers(context).instruction - BREAKPOINT_SIZE;
    bool is_at_breakpoint =
        stepper.state == AWAITING_BREAKPOINT && trapped == stepper.breakpoint.address;
    bool is_stepping = is_followed_thread && stepper.state >= PASSING_BREAKPOINT;

    if (!is_at_breakpoint && !is_stepping) {
        /* Another thread may have reached one of our breakpoints just before it was removed. */
        bool was_ours = info->si_code == SI_KERNEL && *trapped != BREAKPOINT_INSTRUCTION;
        if (was_ours)
            processor_resume_at(context, trapped);
        return was_ours;
    }
    if (is_at_breakpoint) {
        give_up();
        processor_resume_at(context, trapped);
    }
    if (is_followed_thread && shim.is_on && !this_thread.holds_lock) {
        lock_acquire();
        follow(is_at_breakpoint, context);
        lock_release();
    } else {
        processor_set_stepping(context, false);
        stepper.state = IDLE;
    }
    return true;
}

const char *stepper_start(const struct stack *stack, bool enters_program,
                          const struct stepper_events *events)
{
    if (!PROCESSOR_CAN_STEP)
        return "single steps need an x86-64 processor";
    if (shim.under_valgrind)
        return "Valgrind cannot take single steps";
    if (layout_is_thread_multiple())
        return "single steps are not taken under MPI_THREAD_MULTIPLE";
    if (debugger_is_attached())
        return "a debugger is attached";
    if (!traps_subscribe(TRAP_STEPS, on_trap))
        return "the program handles or blocks SIGTRAP";
    stepper.events = events;
    stepper.stack = stack;
    stepper.enters_program = enters_program;
    stepper.next_frame = 0;
    stepper.has_left_mpi = false;
    is_followed_thread = true;
    const void *first = next_return_address();
    if (first && !set_breakpoint(first, __builtin_frame_address(0), true))
        return "this system does not let a process set breakpoints in itself";
    return NULL;
}

bool stepper_is_running(void)
{
    return stepper.state != IDLE;
}

void stepper_stop(void)
{
    if (is_followed_thread && stepper.state == AWAITING_BREAKPOINT)
        give_up();
}
