#include "inject/calls.h"

const struct call_spec call_specs[CALL_COUNT] = {
#define CALL(name, arguments, role, class, handle, input, traits)                                  \
    {#name, ROLE_##role, CLASS_##class, handle, input, traits},
#include "inject/calls.def"
};
