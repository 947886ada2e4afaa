#include "inject/calls.h"

#include <fnmatch.h>
#include <strings.h>

const struct call_spec call_specs[CALL_COUNT] = {
#define CALL(...) CALL_SPEC(__VA_ARGS__),
#include "inject/calls.def"
};

const struct call_spec *start_or_end_call_named(const char *name)
{
    for (const struct call_spec *spec = call_specs; spec < call_specs + CALL_COUNT; spec++) {
        if (call_starts_or_ends_mpi(spec) && strcasecmp(spec->name, name) == 0)
            return spec;
    }
    return NULL;
}

bool glob_selects_call(const char *glob, const struct call_spec *spec)
{
    if (call_starts_or_ends_mpi(spec))
        return strcasecmp(glob, spec->name) == 0;
    return !*glob || fnmatch(glob, spec->name, FNM_CASEFOLD) == 0;
}

const struct call_spec *call_named(const char *name)
{
    for (const struct call_spec *spec = call_specs; name && spec < call_specs + CALL_COUNT;
         spec++) {
        if (strcmp(spec->name, name) == 0)
            return spec;
    }
    return NULL;
}
