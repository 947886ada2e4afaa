/* Finding and naming the frames of a stack. Stacks have their innermost frame first. */
#pragma once

#include "reports/model/model.h"

/* Both return the innermost such frame, or NULL if the stack has none. */
const Frame *first_frame_outside_mpi(const GPtrArray *stack);
const Frame *first_program_frame(const GPtrArray *stack);

/* Returns "comm.c:147", or "libmpi.so.40+0x3a1c2" if there is no debug information. */
const char *frame_place(const Frame *frame);
const char *frame_text(const Frame *frame);

/* Returns how many frames to show: those up to and including the program's main. */
guint shown_depth(const GPtrArray *stack);
