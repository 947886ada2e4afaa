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
#include "preload/stacks/python_frames.h"
#include "preload/stacks/unwinder.h"

enum {
    MAX_DEPTH = UNWINDER_MOST_FRAMES,
    MAX_SCRIPT_DEPTH = 40,
    RECENT_SETS = 1024,
    RECENT_WAYS = 4,
    MAX_POSITIONS = 32, /* one for each thread, or for each size of a variable-length array */
};

/* Unwinding costs more than most calls that we wrap. For a stack that was seen before at the frame
 * address `base`, this keeps the offset of each return address. The stack is recognised again,
 * without unwinding, when all of them are still there. */
struct stack_position {
    const char *base;
    const struct stack *stack; /* NULL when the offsets could not be found */
    struct stack_position *next;
    uint32_t offsets[];
};

static const struct stack_position *recent[RECENT_SETS][RECENT_WAYS];
static struct stack *stacks;
static struct stack *script_stacks;
static struct birth_site *sites;
static bool has_unloads;

void stacks_note_unload(void)
{
    __atomic_store_n(&has_unloads, true, __ATOMIC_RELAXED);
}

static void forget_stacks_through(struct module *module)
{
    struct stack *stack;
    struct stack *following;

    HASH_ITER (hh, stacks, stack, following) {
        unsigned index = 0;
        while (index < stack->depth && !module_contains(module, stack->addresses[index]))
            index++;
        if (index < stack->depth)
            HASH_DELETE(hh, stacks, stack);
    }
    module->is_in_stacks = false;
    memset(recent, 0, sizeof recent);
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

static struct birth_site *site_with(uint64_t hash)
{
    struct birth_site *site;

    HASH_FIND(hh, sites, &hash, sizeof hash, site);
    if (!site) {
        site = arena_alloc(sizeof *site);
        site->hash = hash;
        HASH_ADD(hh, sites, hash, sizeof hash, site);
    }
    return site;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = mix_bits(hash + (unsigned char)*text);
    return hash;
}

static struct stack *new_stack(void *const *addresses, unsigned depth, const void *const *script,
                               unsigned script_depth)
{
    size_t size = depth * sizeof *addresses;
    struct stack *stack = arena_alloc(sizeof *stack + size);
    static uint64_t frames[MAX_DEPTH + MAX_SCRIPT_DEPTH];
    size_t frame_count = 0;
    uint64_t hash = 0;

    stack->depth = depth;
    memcpy(stack->addresses, addresses, size);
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
    for (unsigned index = 0; index < script_depth; index++) {
        const struct script_frame *frame = script[index];
        frames[frame_count++] = (uint64_t)LEDGER_SCRIPT_MODULE << LEDGER_MODULE_SHIFT | frame->slot;
        hash = mix_text(hash + frame->line, frame->function);
    }
    stack->slot = ledger_add_frames(frames, frame_count);
    stack->site = site_with(hash);
    return stack;
}

__attribute__((noinline)) static const struct stack *add_python_frames(const struct stack *native)
{
    const void *key[1 + MAX_SCRIPT_DEPTH] = {native};
    unsigned script_depth = python_frames(key + 1, MAX_SCRIPT_DEPTH);
    size_t size = (1 + script_depth) * sizeof *key;
    struct stack *stack;

    HASH_FIND(hh, script_stacks, key, size, stack);
    if (!stack) {
        stack = new_stack(native->addresses, native->depth, key + 1, script_depth);
        stack->script = memcpy(arena_alloc(size), key, size);
        stack->script_depth = script_depth;
        HASH_ADD_KEYPTR(hh, script_stacks, stack->script, size, stack);
    }
    return stack;
}

/* Many lines of Python share one native stack. */
static inline const struct stack *complete(const struct stack *native)
{
    return __builtin_expect(native->has_python, false) ? add_python_frames(native) : native;
}

static struct stack *intern(void *const *addresses, unsigned depth)
{
    struct stack *stack;

    HASH_FIND(hh, stacks, addresses, depth * sizeof *addresses, stack);
    if (!stack) {
        stack = new_stack(addresses, depth, NULL, 0);
        HASH_ADD_KEYPTR(hh, stacks, stack->addresses, depth * sizeof *addresses, stack);
    }
    return stack;
}

/* Compares from the innermost frame outwards. Each match shows that the next frame exists, so no
 * read goes past the end of the running stack. */
static bool matches_current_stack(const struct stack_position *position, const char *base)
{
    const struct stack *stack = position->stack;

    if (position->base != base)
        return false;
    for (unsigned index = 0; index < stack->depth; index++) {
        if (*(void *const *)(base + position->offsets[index]) != stack->addresses[index])
            return false;
    }
    return true;
}

static const struct stack_position *find_position(struct stack *stack, const char *base)
{
    struct stack_position *position;
    unsigned count = 0;

    LL_FOREACH (stack->positions, position) {
        if (position->base == base)
            return position;
        count++;
    }
    if (count == MAX_POSITIONS)
        return NULL;
    position = arena_alloc(sizeof *position + stack->depth * sizeof *position->offsets);
    position->base = base;
    if (stack->depth > 0 &&
        unwinder_locate(stack->addresses, stack->depth, base, position->offsets))
        position->stack = stack;
    LL_PREPEND(stack->positions, position);
    return position;
}

/* One unwinding of the running stack, which may need the spare stack. */
static struct {
    const void *first; /* the return address to begin with */
    unsigned most;
    void *addresses[MAX_DEPTH];
    unsigned count;
    const char *base;
    const struct stack_position *position;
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

    walk.stack = intern(addresses, (unsigned)(walk.addresses + 1 + walk.count - addresses));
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
    /* Finding the position costs more than unwinding, and many stacks never come again. */
    walk.position = walk.stack->was_seen ? find_position(walk.stack, walk.base) : NULL;
    walk.stack->was_seen = true;
}

__attribute__((noinline)) const struct stack *stack_capture(const void *hint)
{
    const char *base = __builtin_frame_address(0);
    uint64_t hash = ((uintptr_t)base * 31 + (uintptr_t)hint) * GOLDEN_MULTIPLIER;
    const struct stack_position **ways = recent[(hash >> 40) % RECENT_SETS];

    catch_up_with_unloads();
    for (unsigned way = 0; way < RECENT_WAYS && ways[way]; way++) {
        if (matches_current_stack(ways[way], base))
            return complete(ways[way]->stack);
    }
    unwind_from(__builtin_return_address(0), MAX_DEPTH);
    walk.base = base;
    with_ample_stack(store_and_locate, walk.addresses + 1);
    if (walk.position && walk.position->stack) {
        memmove(ways + 1, ways, (RECENT_WAYS - 1) * sizeof(void *));
        ways[0] = walk.position;
    }
    return complete(walk.stack);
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
    for (unsigned index = 1; index <= stack->script_depth; index++) {
        if (fnmatch(glob, ((const struct script_frame *)stack->script[index])->function, 0) == 0)
            return true;
    }
    return false;
}

static const struct stack *stack_in_slot(const struct stack *stack, uint32_t slot)
{
    while (stack && stack->slot != slot)
        stack = stack->hh.next;
    return stack;
}

void stack_describe_caller(uint32_t slot, char *text, size_t size)
{
    const struct stack *stack = stack_in_slot(script_stacks, slot);

    if (stack && stack->script_depth) {
        const struct script_frame *frame = stack->script[1];
        snprintf(text, size, "%s (%s:%u)", frame->function, basename(frame->file), frame->line);
        return;
    }
    stack = stack ? stack : stack_in_slot(stacks, slot);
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
