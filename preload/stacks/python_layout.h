/* Where CPython keeps the frames of a thread. Its public functions for that need the interpreter's
 * lock, and waiting for that inside an MPI call could deadlock the job. A thread's own frames do
 * not change while it is in a call, so they can be read without. */
#pragma once

enum {
    NO_FIELD = -1,
    FIRST_PYTHON = 6, /* of the versions 3.x */
    /* From an object's pointer to its type, to these fields of a type object. */
    TYPE_TO_BASIC_SIZE = 24,
    TYPE_TO_MEMBERS = 232,
};

/* Offsets in bytes. */
static const struct python_layout {
    int last_version;
    int in_thread;  /* of the innermost frame, or of a struct that points at it */
    int in_c_frame; /* of the innermost frame in that struct */
    int caller;     /* these three are in a frame */
    int code;
    int instruction; /* only where no function gives the frame's line */
} python_layouts[] = {
    {10, 24, NO_FIELD, 24, 32, NO_FIELD},
    {11, 56, 8, 48, 32, 56},
    {12, 56, 0, 8, 0, NO_FIELD},
    {15, 72, NO_FIELD, 8, 0, NO_FIELD},
};

/* PyMemberDef, from the stable ABI. */
struct python_member {
    const char *name;
    int type;
    long offset;
    int flags;
    const char *help;
};
