/* Finding and naming the frames of a stack. Stacks have their innermost frame first. */
#pragma once

#include "reports/model/model.h"

/* These return the innermost such frame, or NULL if the stack has none. */
const Frame *first_frame_outside_mpi(const GPtrArray *stack);
const Frame *first_program_frame(const GPtrArray *stack);
const Frame *first_script_frame(const GPtrArray *stack);

/* Returns "comm.c:147", or "libmpi.so.40+0x3a1c2" if there is no debug information. */
const char *frame_place(const Frame *frame);
const char *frame_text(const Frame *frame);

/* Returns how many frames to show: those up to and including the program's main, and none of the
 * audit's workload. */
guint shown_depth(const GPtrArray *stack);

/* NULL for an index past the end. */
static inline const Frame *frame_at(const GPtrArray *stack, guint index)
{
    return index < stack->len ? g_ptr_array_index(stack, index) : NULL;
}

static inline bool frame_is_mpi(const GPtrArray *stack, guint index)
{
    return index < stack->len && frame_at(stack, index)->origin == ORIGIN_MPI;
}

/* 0 for NULL, and for a frame that is not on the stack. */
static inline guint index_in(const GPtrArray *stack, const Frame *frame)
{
    guint index = 0;

    return g_ptr_array_find((GPtrArray *)stack, frame, &index) ? index : 0;
}

bool frame_is_in_workload(const Frame *frame);
bool frame_is_in_pmix(const Frame *frame);

/* The name without the suffixes that compilers give to their copies of a function, such as .part.0.
 * A C++ name, which may have dots of its own, stays whole. NULL for a nameless frame. */
const char *frame_function(const Frame *frame);

/* An interned text that is equal for all frames in one function, even a nameless one. */
const char *frame_function_key(const Frame *frame);

/* The name of the innermost function that has one, or NULL. */
const char *first_function_name(const GPtrArray *stack);

/* The source file to edit: the given one, unless Open MPI's build generated that as a link. */
const char *editable_file(const char *file);

/* Whether the innermost frames are the program's or its libraries', and not Open MPI's or those of
 * a library that Open MPI has called. */
bool stack_runs_own_code(const GPtrArray *stack);

/* The index of the frame that called Open MPI's polling loop, or 0 if the stack is not in that. */
guint first_outside_polling(const GPtrArray *stack);

/* The MPI function that the program called on this stack, by its symbol; or NULL. */
const char *mpi_call_on(const GPtrArray *stack);

/* The innermost frame in a function that Open MPI exports, or NULL. */
const Frame *first_exported_frame(const GPtrArray *stack);

/* The frame that has to change for the finding, as far as that is known; or NULL. */
const Frame *blamed_frame(const Finding *finding);

/* The frame by which a baseline recognises the finding. It is the blamed one, unless that is a line
 * of Python that returns the handle. Each caller then loses its own. */
const Frame *recognised_frame(const Finding *finding);
