#include "inject/calls.h"

const struct call_spec call_specs[CALL_COUNT] = {
#define CALL(name, count, types, role, class, handle, input, traits)                               \
    {#name, types, ROLE_##role, CLASS_##class, handle, input, traits},
#include "inject/calls.def"
};
