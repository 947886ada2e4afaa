#include "preload/stacks/stacks.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/param.h>

#include "inject/decide.h"
#include "preload/base/ledger_writer.h"
#include "preload/base/processor.h"
#include "preload/base/spare_stack.h"
#include "preload/stacks/function_names.h"
#include "preload/stacks/positions.h"
#include "preload/stacks/python_frames.h"
#include "preload/stacks/unwinder.h"

enum {
    MAX_DEPTH = UNWINDER_MOST_FRAMES,
    MAX_SCRIPT_DEPTH = 40,
    MAX_POSITIONS = 128, /* one for each thread, or for each size of a variable-length array */
};

static struct word_table stacks;
static struct stack *newest;
static struct word_table sites;
static struct word_table joined_stacks;
static bool has_unloads;

void stacks_note_unload(void)
{
    __atomic_store_n(&has_unloads, true, __ATOMIC_RELAXED);
}

static void forget_stacks_through(struct module *module)
{
    for (struct stack *stack = newest; stack; stack = stack->older) {
        unsigned index = 0;
        stack->unwindings = 0;
        while (index < stack->depth && !module_contains(module, stack->addresses[index]))
            index++;
        if (index < stack->depth && word_table_find(&stacks, stack->hash.key) == stack)
            word_table_remove(&stacks, &stack->hash);
    }
    module->is_in_stacks = false;
    positions_forget();
    unwinder_forget_code();
}

__attribute__((cold, noinline)) static void forget_unloaded(void)
{
    __atomic_store_n(&has_unloads, false, __ATOMIC_RELAXED);
    modules_refresh();
    for (struct module *module = NULL; (module = modules_next(module));) {
        if (module->is_in_stacks && !module->is_loaded)
            forget_stacks_through(module);
    }
}

static inline void catch_up_with_unloads(void)
{
    if (__atomic_load_n(&has_unloads, __ATOMIC_RELAXED))
        forget_unloaded();
}

static void describe(struct stack *stack)
{
    void *const *addresses = stack->addresses;
    unsigned depth = stack->depth;
    unsigned script_depth = stack->script_depth;
    static uint64_t frames[MAX_DEPTH + MAX_SCRIPT_DEPTH];
    size_t frame_count = 0;
    uint64_t hash = 0;

    for (unsigned index = 0; index < depth; index++) {
        if (address_is_in_shim(addresses[index]))
            continue;
        frames[frame_count++] = module_encode_frame(addresses[index]);
        const struct module *module = module_at(addresses[index]);
        stack->has_mpi_frame |= module && module->role == MODULE_MPI;
        if (frame_count == 1) {
            stack->called_by_mpi = stack->has_mpi_frame;
            stack->serves_mpi = stack->called_by_mpi && processor_called_by_name(addresses[index]);
        }
        stack->has_python |= module_runs_python(module);
        /* The interpreter takes other ways through its own code once a line has run often. */
        if (module && !(stack->has_python && script_depth))
            hash = mix_bits(hash + (uintptr_t)addresses[index] - module->elf.bias);
    }
    for (unsigned index = 0; index < script_depth && addresses[depth + index]; index++) {
        const struct script_frame *frame = addresses[depth + index];
        frames[frame_count++] = (uint64_t)LEDGER_SCRIPT_MODULE << LEDGER_MODULE_SHIFT | frame->slot;
        hash = mix_text(hash + frame->line, frame->function);
    }
    stack->slot = ledger_add_frames(frames, frame_count);
    stack->site = word_table_get(&sites, hash, sizeof *stack->site);
}

static struct stack *intern(void *const *addresses, unsigned depth, unsigned script_depth)
{
    size_t size = (depth + script_depth) * sizeof *addresses;
    uint64_t key = 0;

    for (unsigned index = 0; index < depth + script_depth; index++)
        key = mix_bits(key + (uintptr_t)addresses[index]);
    struct stack *stack = word_table_get(&stacks, key, sizeof *stack + size);
    if (stack->site)
        return stack;
    *stack = (struct stack){stack->hash, newest, .depth = depth, .script_depth = script_depth};
    memcpy(stack->addresses, addresses, size);
    describe(stack);
    return newest = stack;
}

__attribute__((noinline)) static const struct stack *add_python_frames(const struct stack *native)
{
    static void *addresses[MAX_DEPTH + MAX_SCRIPT_DEPTH];

    memcpy(addresses, native->addresses, native->depth * sizeof *addresses);
    return intern(addresses, native->depth,
                  python_frames((const void **)addresses + native->depth, MAX_SCRIPT_DEPTH));
}

/* Many lines of Python share one native stack. */
static inline const struct stack *complete(const struct stack *native)
{
    return __builtin_expect(native->has_python, false) ? add_python_frames(native) : native;
}

/* One unwinding of the running stack, which may need the spare stack. */
static struct {
    const void *first; /* the return address to begin with */
    unsigned most;
    void *addresses[MAX_DEPTH];
    unsigned count;
    const char *base;
    struct stack *stack;
} walk;

static void unwind(void *unused)
{
    (void)unused;
    /* The first place is left free for stack_capture_entering. */
    walk.count = unwinder_backtrace(walk.addresses + 1, walk.most, walk.first);
}

static void store(void *first)
{
    void **addresses = first;

    walk.stack = intern(addresses, (unsigned)(walk.addresses + 1 + walk.count - addresses), 0);
}

static void unwind_from(const void *first, unsigned most)
{
    catch_up_with_unloads();
    walk.first = first;
    walk.most = MIN(most, MAX_DEPTH - 1);
    with_ample_stack(unwind, NULL);
}

static void store_and_locate(void *first)
{
    store(first);
    /* Finding the position costs as much as many unwindings, and most stacks come only a few times.
     */
    if (walk.stack->unwindings < MAX_POSITIONS &&
        ++walk.stack->unwindings >= UNWINDINGS_BEFORE_POSITION &&
        !position_add(walk.stack->addresses, walk.stack->depth, walk.base, walk.stack))
        walk.stack->unwindings = MAX_POSITIONS;
}

/* With a `caller`, the stack ends in the wrapper that returns there, and is NULL if there is none.
 */
__attribute__((noinline)) static const struct stack *learn(const void *first, const char *base,
                                                           const void *caller)
{
    unsigned inside = 1;

    unwind_from(first, MAX_DEPTH);
    while (caller && inside < walk.count &&
           !(walk.addresses[1 + inside] == caller && address_is_in_shim(walk.addresses[inside])))
        inside++;
    if (caller && inside >= walk.count)
        return NULL;
    walk.count = caller ? inside : walk.count;
    walk.base = base;
    with_ample_stack(store_and_locate, walk.addresses + 1);
    return walk.stack;
}

__attribute__((noinline)) const struct stack *stack_capture(void)
{
    const char *base = __builtin_frame_address(0);

    catch_up_with_unloads();
    const struct stack *stack = position_recognise((uintptr_t)base, base);
    return complete(stack ? stack : learn(__builtin_return_address(0), base, NULL));
}

__attribute__((noinline)) struct split_stack
stack_capture_within(const struct stack *outer, const void *caller, const void *wrapper_frame)
{
    const char *base = __builtin_frame_address(0);

    catch_up_with_unloads();
    const struct stack *inner =
        position_recognise((uintptr_t)wrapper_frame - (uintptr_t)base, base);
    if (!inner && caller)
        inner = learn(__builtin_return_address(0), base, caller);
    /* A callback in Python has frames that `outer` lacks. */
    if (!inner || inner->has_python)
        return (struct split_stack){stack_capture()->slot};
    return (struct split_stack){inner->slot, outer->slot};
}

uint32_t stack_join(struct split_stack parts)
{
    struct {
        struct word_entry parts;
        uint32_t slot;
    } *joined =
        word_table_get(&joined_stacks, (uint64_t)parts.inner << 32 | parts.outer, sizeof *joined);

    if (!joined->slot)
        joined->slot = parts.outer ? ledger_join_frames(parts.inner, parts.outer) : parts.inner;
    return joined->slot;
}

__attribute__((noinline)) void *const *stack_addresses(unsigned most, unsigned *count)
{
    unwind_from(__builtin_return_address(0), most);
    *count = walk.count;
    return walk.addresses + 1;
}

__attribute__((noinline)) uint32_t stack_capture_entering(const void *function)
{
    unwind_from(__builtin_return_address(0), MAX_DEPTH);
    /* One is added because readers look one byte back from a frame. */
    walk.addresses[0] = (char *)function + 1;
    with_ample_stack(store, walk.addresses);
    return complete(walk.stack)->slot;
}

__attribute__((noinline)) uint32_t stack_capture_interrupted(bool stopped_before_instruction)
{
    unsigned first = 1;

    unwind_from(__builtin_return_address(0), MAX_DEPTH);
    while (first <= walk.count && address_is_in_shim(walk.addresses[first]))
        first++;
    if (++first > walk.count) /* skips the signal's return trampoline */
        return 0;
    /* Readers look one byte back from every frame, which is right for a return address. The address
     * of an instruction that has not run yet needs one added to make up for that. */
    walk.addresses[first] = (char *)walk.addresses[first] + stopped_before_instruction;
    with_ample_stack(store, walk.addresses + first);
    /* Outside an MPI call, the interpreter may have been in the middle of changing its frames. */
    return (walk.stack->has_mpi_frame ? complete(walk.stack) : walk.stack)->slot;
}

static const char *module_name(const struct module *module)
{
    return module->role == MODULE_PROGRAM ? program_invocation_short_name : basename(module->path);
}

bool stack_matches(const struct stack *stack, const char *glob)
{
    for (unsigned index = 0; index < stack->depth; index++) {
        const struct module *module = module_at(stack->addresses[index]);
        if (!module || address_is_in_shim(stack->addresses[index]))
            continue;
        const char *function = function_name(module, stack->addresses[index]);
        if ((function && fnmatch(glob, function, 0) == 0) ||
            fnmatch(glob, module_name(module), 0) == 0)
            return true;
    }
    for (unsigned index = 0; index < stack->script_depth; index++) {
        const struct script_frame *frame = stack->addresses[stack->depth + index];
        if (fnmatch(glob, frame->function, 0) == 0)
            return true;
    }
    return false;
}

void stack_describe_caller(uint32_t slot, char *text, size_t size)
{
    const struct stack *stack = newest;

    while (stack && stack->slot != slot)
        stack = stack->older;
    if (stack && stack->script_depth) {
        const struct script_frame *frame = stack->addresses[stack->depth];
        snprintf(text, size, "%s (%s:%u)", frame->function, basename(frame->file), frame->line);
        return;
    }
    snprintf(text, size, "an unknown place");
    for (unsigned index = 0; stack && index < stack->depth; index++) {
        const void *address = stack->addresses[index];
        const struct module *module = module_at(address);
        if (!module || address_is_in_shim(address) ||
            (module->role != MODULE_PROGRAM && module->role != MODULE_LIBRARY))
            continue;
        const char *function = function_name(module, address);
        snprintf(text, size, "%s (%s+%#lx)", function ? function : "?", module_name(module),
                 (unsigned long)((uintptr_t)address - module->elf.bias));
        return;
    }
}
