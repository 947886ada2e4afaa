#include "tests/fuzz/exercises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_input(exercise_diff, data, size);
    return 0;
}
