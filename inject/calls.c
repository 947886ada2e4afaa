#include "inject/calls.h"

const struct call_spec call_specs[CALL_COUNT] = {
#define CALL(...) CALL_SPEC(__VA_ARGS__),
#include "inject/calls.def"
};
