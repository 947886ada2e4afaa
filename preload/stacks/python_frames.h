/* Reads the Python frames of the running thread, in a process that has CPython. */
#pragma once

#include "preload/base/arena.h"
#include "preload/stacks/modules.h"

/* A line of Python. Each is stored once, and lives for ever. */
struct script_frame {
    uint32_t slot; /* of its RECORD_SCRIPT_FRAME */
    uint32_t line;
    const char *function;
    const char *file;
    struct script_frame *next; /* in the same function */
};

/* Looks for the interpreter. Call it without the lock. */
void python_start(void);

/* Whether the module is the interpreter, and its frames can be read. Accepts NULL. */
bool module_runs_python(const struct module *module);

/* For telling Python's objects from other memory. */
struct python_types {
    const void *type_of_types;
    size_t type_offset; /* in any object */
};

struct python_types python_types(void);

/* Lists each struct script_frame from the innermost outwards, up to the first of a test runner.
 * Returns how many.
 */
unsigned python_frames(const void **frames, unsigned most);
