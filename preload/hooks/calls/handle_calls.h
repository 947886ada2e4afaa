/* What happens around the calls on infos, datatypes, operations and keyvals, of which only the
 * program's handles are followed. These functions take the lock themselves. */
#pragma once

#include "preload/hooks/calls/interception.h"

void handle_call_begin(struct interception *interception);
void handle_call_end(const struct interception *interception, int result);
