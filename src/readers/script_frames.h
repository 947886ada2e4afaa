/* Puts the Python frames of a stack in the place of the interpreter's. */
#pragma once

#include "reports/model/model.h"

Frame *script_frame_new(const char *file, const char *function, gint64 line);

/* `stack` has the native frames, and `script` those of Python; both have the innermost first.
 * `interpreter` is the path of the module that runs Python. */
void stack_insert_script(GPtrArray *stack, const GPtrArray *script, const char *interpreter);
