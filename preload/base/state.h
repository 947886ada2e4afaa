/* The state that every layer of the shim reads: whether the shim is on, and MPI's current phase. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "inject/calls.h"
#include "inject/count_of.h"

/* Marks one of the few names that the shim exports: commfault's own, and those that replace a
 * function of the C library. Open MPI's are replaced by loader/interposition.h. */
#define EXPORT __attribute__((visibility("default")))

enum phase {
    PHASE_BEFORE_START,
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_FINALIZING,
    PHASE_FINALIZED,
};

/* Only hooks/process/lifecycle.c changes this, except that hooks/calls/exit_hooks.c switches the
 * shim off. */
extern struct shim_state {
    /* False until MPI is first called, when this MPI is unsupported, and in the child of a fork. */
    bool is_on;
    bool under_valgrind;
    bool under_sanitizer;   /* one that has an allocator of its own */
    bool notes_block_sizes; /* set by hooks/objects/heap_hooks.c: the allocator is not glibc's */
    /* True when the sites have work to do: there are rules, or a trace or a history is wanted. */
    bool sites_are_on;
    bool follows_blocks; /* set by hooks/objects/heap_hooks.c; see model/heap_objects.h */
    bool is_brief;       /* see VARIABLE_BRIEF */
    bool runs_workload;  /* set by hooks/process/workload_hooks.c */
    enum phase phase;
    const struct call_spec *finalizing_call; /* NULL unless MPI is being finalized */
    uint64_t finalize_serial;                /* the serial number of that call */
    uint32_t finalize_stack;                 /* and its stack */
    const void *finalize_caller;             /* and its return address */
    uint32_t finalize_thread;                /* and its thread, by the shim's number */
    uint32_t own_job;                        /* Open MPI's number for the job of this process */
} shim;

/* What code that can run at any moment, such as free, must know about its thread. */
extern _Thread_local struct thread_state {
    bool holds_lock;           /* set by base/lock.c */
    bool is_in_signal_handler; /* set by faults/signals.c */
    bool is_finding_symbols;   /* set by loader/symbols.c: dlsym's allocations are not Open MPI's */
    bool ignores_blocks;    /* set by the hooks of functions whose plain blocks are not followed */
    bool allocates_for_mpi; /* set by hooks/objects/pmix_data_hooks.c */
    const void *expected_free; /* set by checks/quarantine.c: the object that has just died */
    /* Set by hooks/objects/heap_hooks.c: the block that malloc gave last, inverted to hide it from
     * Memcheck. */
    uintptr_t last_block;
    size_t last_block_size;
} this_thread;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker defines these */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

static inline bool address_is_in_shim(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)__etext;
}

/* Hooks take every argument as a word. This reads one that is really an int. */
static inline int integer_argument(const void *word)
{
    return (int)(intptr_t)word;
}
