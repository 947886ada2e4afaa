/* The table of wrapped MPI functions, made from calls.def. */
#pragma once

#include <stdbool.h>

#include "common/ledger_format.h"
#include "inject/sites.h"

enum call_id {
#define CALL(name, ...) CALL_##name,
#include "inject/calls.def"
    CALL_COUNT,
};

enum call_role {
    ROLE_MAKES,
    ROLE_FREES,
    ROLE_USES,  /* it may change reference counts */
    ROLE_READS, /* its handles only have to be alive */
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
    /* Some ranks ignore some of its handles, so that only the input has to be alive. */
    MAY_IGNORE_HANDLES = 1 << 7,
    INPUT_IS_POINTER = 1 << 8,  /* the input argument points at the handle */
    INPUT_IS_ARRAY = 1 << 9,    /* it points at as many handles as argument 0 says */
    RECEIVES_MESSAGE = 1 << 10, /* it points at a message, which the call uses up */
    HANDLE_BY_VALUE = 1 << 11,  /* the handle argument is the handle itself */
    ONLY_IF_FLAG = 1 << 12,     /* the argument before the handle says whether one was made */
    CHANGES_OBJECTS = 1 << 13,  /* besides making a request, it makes or retains objects */
    ABANDONS_REQUEST = 1 << 14, /* the request may stay pending without its handle */
    REACHES_OUTSIDE = 1 << 15,  /* from then on, a rank may wait for another job or for a file */
    HAS_NO_ERROR = 1 << 16,     /* it returns a handle, or itself reports an error */
    SETS_ATTRIBUTE = 1 << 17,   /* its arguments are an object, a keyval and a value */
    TESTS = 1 << 18,            /* a program that waits may call it again and again */
    ABORTS = 1 << 19,
    IS_QUERY = 1 << 20,     /* it is local, and cannot fail on valid arguments */
    SETS_HANDLER = 1 << 21, /* argument 1 is the input's new error handler */
};

enum {
    NO = -1
};

struct call_spec {
    const char *name;
    const char *types;
    enum call_role role;
    enum object_class class;
    int handle;
    int input;
    unsigned traits;
};

/* The initializer for a row of calls.def. */
#define CALL_SPEC(function, count, types, role, class, handle, input, traits)                      \
    {                                                                                              \
        .name = #function, types, ROLE_##role, CLASS_##class, handle, input, traits                \
    }

extern const struct call_spec call_specs[CALL_COUNT];

static inline enum call_id call_id(const struct call_spec *spec)
{
    return (enum call_id)(spec - call_specs);
}

/* The class that a letter of `types` stands for; CLASS_NONE for a dot and for upper case. */
static inline enum object_class class_of_letter(char letter)
{
    static const enum object_class classes['z' + 1] = {
        ['c'] = CLASS_COMMUNICATOR, ['d'] = CLASS_DATATYPE,  ['e'] = CLASS_ERRHANDLER,
        ['f'] = CLASS_FILE,         ['g'] = CLASS_GROUP,     ['i'] = CLASS_INFO,
        ['m'] = CLASS_MESSAGE,      ['o'] = CLASS_OPERATION, ['r'] = CLASS_REQUEST,
        ['s'] = CLASS_SESSION,      ['w'] = CLASS_WINDOW};

    return classes[(unsigned char)letter];
}

/* Such a call is failed only by a rule that names it in full, since few jobs survive that. */
static inline bool call_starts_or_ends_mpi(const struct call_spec *spec)
{
    return spec->traits & (STARTS_MPI | ENDS_MPI);
}

static inline bool call_can_be_failed(const struct call_spec *spec, enum site site)
{
    if (site == SITE_MPI_CALL)
        return !call_starts_or_ends_mpi(spec) && !(spec->traits & HAS_NO_ERROR);
    return spec->role != ROLE_READS && !class_is_handle_only(spec->class);
}

/* Returns the call with exactly this name, or NULL. */
const struct call_spec *call_named(const char *name);

/* Returns the call with this name, in any letter case, if it starts or ends MPI; otherwise NULL. */
const struct call_spec *start_or_end_call_named(const char *name);

/* Whether a rule with this `call` applies to the call. An empty glob stands for any. */
bool glob_selects_call(const char *glob, const struct call_spec *spec);
