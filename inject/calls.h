/* The table of wrapped MPI functions, made from calls.def. */
#pragma once

#include <stdbool.h>

#include "ledger/format.h"

enum call_id {
#define CALL(name, ...) CALL_##name,
#include "inject/calls.def"
    CALL_COUNT,
};

enum call_role {
    ROLE_MAKES,
    ROLE_FREES,
    ROLE_USES,
    ROLE_COMPLETES,
};

enum call_trait {
    STARTS_MPI = 1 << 0,
    ENDS_MPI = 1 << 1,
    BY_GROUPS = 1 << 2,     /* collective over the new communicator's groups, not over its parent */
    NONBLOCKING = 1 << 3,   /* ends when the request in the next argument completes */
    NAMES = 1 << 4,         /* argument 1 is the input's new name */
    RETURNS_TWO = 1 << 5,   /* the next argument is a new handle too */
    RETURNS_PARTS = 1 << 6, /* the handle argument is an array of the input datatype's parts */
};

enum {
    NO = -1
};

struct call_spec {
    const char *name;
    enum call_role role;
    enum object_class class;
    int handle;
    int input;
    unsigned traits;
};

extern const struct call_spec call_specs[CALL_COUNT];

static inline enum call_id call_id(const struct call_spec *spec)
{
    return (enum call_id)(spec - call_specs);
}

static inline bool call_can_be_failed(const struct call_spec *spec)
{
    return !class_is_handle_only(spec->class) && !(spec->traits & (STARTS_MPI | ENDS_MPI));
}
