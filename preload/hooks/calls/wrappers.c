/* Defines a wrapper for every row of inject/calls.def. It replaces both MPI_X and PMPI_X, so the
 * Fortran bindings and other profiling tools reach it too. All arguments are integers or pointers,
 * so they are passed on as words. */
#include "preload/checks/dead_handles.h"
#include "preload/checks/snapshot.h"
#include "preload/faults/ending.h"
#include "preload/hooks/calls/handle_calls.h"
#include "preload/hooks/calls/object_calls.h"
#include "preload/hooks/calls/request_calls.h"
#include "preload/hooks/process/lifecycle.h"
#include "preload/hooks/sites/real_functions.h"
#include "preload/loader/interposition.h"
#include "preload/model/handles.h"

#define PARAMETERS_0 void
#define PARAMETERS_1 void *a0
#define PARAMETERS_2 PARAMETERS_1, void *a1
#define PARAMETERS_3 PARAMETERS_2, void *a2
#define PARAMETERS_4 PARAMETERS_3, void *a3
#define PARAMETERS_5 PARAMETERS_4, void *a4
#define PARAMETERS_6 PARAMETERS_5, void *a5
#define PARAMETERS_7 PARAMETERS_6, void *a6
#define PARAMETERS_8 PARAMETERS_7, void *a7
#define PARAMETERS_9 PARAMETERS_8, void *a8
#define PARAMETERS_10 PARAMETERS_9, void *a9
#define PARAMETERS_11 PARAMETERS_10, void *a10
#define PARAMETERS_12 PARAMETERS_11, void *a11
#define PARAMETERS_13 PARAMETERS_12, void *a12
#define ARGUMENTS_0
#define ARGUMENTS_1 a0
#define ARGUMENTS_2 ARGUMENTS_1, a1
#define ARGUMENTS_3 ARGUMENTS_2, a2
#define ARGUMENTS_4 ARGUMENTS_3, a3
#define ARGUMENTS_5 ARGUMENTS_4, a4
#define ARGUMENTS_6 ARGUMENTS_5, a5
#define ARGUMENTS_7 ARGUMENTS_6, a6
#define ARGUMENTS_8 ARGUMENTS_7, a7
#define ARGUMENTS_9 ARGUMENTS_8, a8
#define ARGUMENTS_10 ARGUMENTS_9, a9
#define ARGUMENTS_11 ARGUMENTS_10, a10
#define ARGUMENTS_12 ARGUMENTS_11, a11
#define ARGUMENTS_13 ARGUMENTS_12, a12

static inline void *real_function(enum call_id id)
{
    void *real = __atomic_load_n(&real_functions[id], __ATOMIC_RELAXED);

    return __builtin_expect(real != NULL, true) ? real : real_function_diverted(id);
}

/* Each wrapper passes these functions its own row of the table as a constant, so the compiler keeps
 * one branch of each condition on it. */
#define INLINE __attribute__((always_inline)) static inline

/* Counts the call, and returns whether its arguments need a closer look. This is all that a
 * blocking send or receive pays. */
INLINE bool is_suspect(struct call_spec row, void *const *arguments)
{
    bool may_be_dead = row.traits & (INPUT_IS_ARRAY | RECEIVES_MESSAGE | SETS_ATTRIBUTE | ABORTS);

    if (!shim.is_on)
        return false;
    if (shim.phase == PHASE_FINALIZED)
        return true;
    if (row.traits & TESTS)
        ledger.header->test_count++;
    else
        ledger.header->call_count++;
    if (row.role == ROLE_FREES && !(row.traits & HANDLE_BY_VALUE))
        may_be_dead |= handle_may_be_dead(handle_in(row.class, arguments[row.handle]));
    if (row.traits & INPUT_IS_POINTER)
        may_be_dead |= handle_may_be_dead(handle_in(CLASS_DATATYPE, arguments[row.input]));
#pragma GCC unroll 13
    for (size_t index = 0; index < __builtin_strlen(row.types); index++) {
        if (class_of_letter(row.types[index]))
            may_be_dead |= handle_may_be_dead(arguments[index]);
    }
    return __builtin_expect(may_be_dead, false);
}

INLINE bool follows_objects(struct call_spec row)
{
    return !class_is_handle_only(row.class) || row.traits & CHANGES_OBJECTS;
}

INLINE void begin(struct interception *interception, struct call_spec row)
{
    if (!shim.is_on)
        lifecycle_first_call();
    if (shim.is_on)
        (follows_objects(row) ? object_call_begin : handle_call_begin)(interception);
    if (is_suspect(row, interception->arguments))
        dead_handles_check(interception->spec, interception->arguments);
}

INLINE int end(const struct interception *interception, struct call_spec row, int result)
{
    if (interception->serial && shim.is_on)
        (follows_objects(row) ? object_call_end : handle_call_end)(interception, result);
    if (row.class == CLASS_REQUEST && result == 0 && shim.is_on)
        request_made(interception->spec, interception->arguments[row.handle]);
    return result;
}

/* An array needs an element even for a function without arguments. */
#define ARGUMENT_ARRAY(count) ((void *const[]){NULL, ARGUMENTS_##count} + 1)

/* The slow paths are functions of their own, so that the usual path saves no registers. */
#define COLD __attribute__((cold, noinline)) static
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

/* A call that only reads its handles is passed on with a jump. */
#define DEFINE_READER(name, count)                                                                 \
    COLD int read_slowly_##name(PARAMETERS_##count)                                                \
    {                                                                                              \
        __typeof__(wrap_##name) *real = real_function(CALL_##name);                                \
        if (shim.is_on)                                                                            \
            dead_handles_check(&call_specs[CALL_##name], ARGUMENT_ARRAY(count));                   \
        if (row_##name.traits & SETS_ATTRIBUTE && shim.is_on)                                      \
            snapshot_note_attribute(ARGUMENT_ARRAY(count));                                        \
        if (row_##name.traits & ABORTS)                                                            \
            ending_note_abort();                                                                   \
        return real(ARGUMENTS_##count);                                                            \
    }                                                                                              \
    INLINE int read_##name(PARAMETERS_##count)                                                     \
    {                                                                                              \
        __typeof__(wrap_##name) *real = LOAD(real_functions[CALL_##name]);                         \
        if (is_suspect(row_##name, ARGUMENT_ARRAY(count)) || !real)                                \
            real = read_slowly_##name;                                                             \
        return real(ARGUMENTS_##count);                                                            \
    }

/* Requests have branches of their own, because those run for every message. */
#define DEFINE_WRAPPER(name, count)                                                                \
    static int wrap_##name(PARAMETERS_##count)                                                     \
    {                                                                                              \
        const struct call_spec row = row_##name;                                                   \
        const struct call_spec *spec = &call_specs[CALL_##name];                                   \
        if (row.role == ROLE_READS)                                                                \
            return read_##name(ARGUMENTS_##count);                                                 \
        __typeof__(wrap_##name) *real = real_function(CALL_##name);                                \
        if (row.class != CLASS_REQUEST || follows_objects(row)) {                                  \
            struct interception interception = {spec, ARGUMENT_ARRAY(count),                       \
                                                __builtin_return_address(0)};                      \
            begin(&interception, row);                                                             \
            return end(&interception, row, real(ARGUMENTS_##count));                               \
        }                                                                                          \
        if (!shim.is_on)                                                                           \
            return real(ARGUMENTS_##count);                                                        \
        if (is_suspect(row, ARGUMENT_ARRAY(count)))                                                \
            dead_handles_check(spec, ARGUMENT_ARRAY(count));                                       \
        void *const *variable = ARGUMENT_ARRAY(count)[row.handle];                                 \
        if (row.role == ROLE_MAKES) {                                                              \
            int result = real(ARGUMENTS_##count);                                                  \
            if (result == 0 && shim.is_on)                                                         \
                request_made(spec, variable);                                                      \
            return result;                                                                         \
        }                                                                                          \
        if (row.traits & ABANDONS_REQUEST)                                                         \
            request_abandoning(variable);                                                          \
        struct completion completion;                                                              \
        completion_begin(&completion, #name, variable,                                             \
                         row.input == NO ? 1                                                       \
                                         : integer_argument(ARGUMENT_ARRAY(count)[row.input]));    \
        int result = real(ARGUMENTS_##count);                                                      \
        completion_end(&completion);                                                               \
        return result;                                                                             \
    }

#define CALL(name, count, ...)                                                                     \
    static const struct call_spec row_##name = CALL_SPEC(name, count, __VA_ARGS__);                \
    static int wrap_##name(PARAMETERS_##count);                                                    \
    HOOK_ROW(name, wrap_##name, NULL, true);                                                       \
    HOOK_ROW(P##name, wrap_##name, &real_functions[CALL_##name], true);                            \
    DEFINE_READER(name, count)                                                                     \
    DEFINE_WRAPPER(name, count)
#include "inject/calls.def"
