/* Records which objects a function points at when it resumes after a fault. If one of them is then
 * lost, debug information tells which variable that was. */
#pragma once

#include <stdint.h>

#include "preload/base/processor.h"

/* `returns_to` marks the end of the function's frame on the stack, and may be NULL. */
void holdings_record(const struct registers *registers, const void *returns_to,
                     uint32_t fault_stack, uint32_t level);
