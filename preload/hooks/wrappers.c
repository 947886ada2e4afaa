/* Defines MPI_X and PMPI_X for every row of inject/calls.def. The work is done in PMPI_X, which the
 * Fortran bindings and other profiling tools call too. All arguments are integers or pointers, so
 * they are passed on as words. */
#include "preload/base/lock.h"
#include "preload/base/symbols.h"
#include "preload/base/warn.h"
#include "preload/hooks/handle_calls.h"
#include "preload/hooks/lifecycle.h"
#include "preload/hooks/object_calls.h"
#include "preload/hooks/request_calls.h"
#include "preload/ompi/constants.h"

#include <dlfcn.h>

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

static void *real_functions[CALL_COUNT];

static int unsupported(void)
{
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

__attribute__((cold)) static void *find_real(enum call_id id, const char *name)
{
    void *real = symbol_next(name);

    if (!real) {
        shim_warn("this MPI library has no %s", name + 1);
        return unsupported;
    }
    lifecycle_first_call();
    __atomic_store_n(&real_functions[id], real, __ATOMIC_RELEASE);
    return real;
}

/* Chooses where MPI_X jumps to. If a profiling tool loaded after the shim defines MPI_X, the tool
 * gets the call, and reaches our wrapper when it calls PMPI_X. */
__attribute__((cold)) static void *find_entry(const char *name, void *wrapper)
{
    void *next = symbol_next(name + 1);
    void *real = symbol_next(name);
    Dl_info next_library;
    Dl_info real_library;
    bool is_tool = next && real && next != real && dladdr(next, &next_library) &&
                   dladdr(real, &real_library) && next_library.dli_fbase != real_library.dli_fbase;

    return is_tool ? next : wrapper;
}

static inline void *real_function(enum call_id id, const char *name)
{
    void *real = __atomic_load_n(&real_functions[id], __ATOMIC_ACQUIRE);

    return real ? real : find_real(id, name);
}

static inline void begin(struct interception *interception, enum call_id id,
                         enum object_class class, void *const *arguments, const void *caller)
{
    *interception = (struct interception){&call_specs[id], arguments, caller};
    if (shim.is_on)
        (class_is_handle_only(class) ? handle_call_begin : object_call_begin)(interception);
}

static inline int end(const struct interception *interception, enum object_class class, int result)
{
    if (interception->serial && shim.is_on)
        (class_is_handle_only(class) ? handle_call_end : object_call_end)(interception, result);
    return result;
}

/* The conditions on `role` and `class` are constants, so the compiler keeps one branch in each
 * wrapper. Requests have branches of their own, because those run for every message. */
#define DEFINE_WRAPPERS(name, count, role, class, handle, input)                                   \
    static int wrap_##name(PARAMETERS_##count)                                                     \
    {                                                                                              \
        __typeof__(wrap_##name) *real = real_function(CALL_##name, "P" #name);                     \
        void *const padded_arguments[] = {NULL, ARGUMENTS_##count};                                \
        if (role == ROLE_COMPLETES && !shim.is_on)                                                 \
            return real(ARGUMENTS_##count);                                                        \
        if (role == ROLE_COMPLETES) {                                                              \
            struct completion completion;                                                          \
            completion_begin(&completion, #name, padded_arguments[handle + 1],                     \
                             input == NO ? 1 : integer_argument(padded_arguments[input + 1]));     \
            int result = real(ARGUMENTS_##count);                                                  \
            completion_end(&completion);                                                           \
            return result;                                                                         \
        }                                                                                          \
        if (class == CLASS_REQUEST) {                                                              \
            int result = real(ARGUMENTS_##count);                                                  \
            if (result == 0 && shim.is_on)                                                         \
                request_made(&call_specs[CALL_##name], padded_arguments[handle + 1],               \
                             __builtin_return_address(0));                                         \
            return result;                                                                         \
        }                                                                                          \
        struct interception interception;                                                          \
        begin(&interception, CALL_##name, class, padded_arguments + 1,                             \
              __builtin_return_address(0));                                                        \
        return end(&interception, class, real(ARGUMENTS_##count));                                 \
    }                                                                                              \
    EXPORT __attribute__((alias("wrap_" #name))) int P##name(PARAMETERS_##count);                  \
    DEFINE_ENTRY(name, count)

/* The first call of MPI_X finds its target. After that, MPI_X is a single jump. */
#define DEFINE_ENTRY(name, count)                                                                  \
    static __typeof__(wrap_##name) first_##name, *entry_##name = first_##name;                     \
    __attribute__((cold)) static int first_##name(PARAMETERS_##count)                              \
    {                                                                                              \
        __atomic_store_n(&entry_##name, find_entry("P" #name, wrap_##name), __ATOMIC_RELAXED);     \
        return entry_##name(ARGUMENTS_##count);                                                    \
    }                                                                                              \
    EXPORT int name(PARAMETERS_##count)                                                            \
    {                                                                                              \
        return __atomic_load_n(&entry_##name, __ATOMIC_RELAXED)(ARGUMENTS_##count);                \
    }

#define CALL(name, count, role, class, handle, input, traits)                                      \
    DEFINE_WRAPPERS(name, count, ROLE_##role, CLASS_##class, (handle), (input))
#include "inject/calls.def"
