/* Names a function from inside the job, for `caller=` rules and warnings. dladdr would not do: it
 * sees neither static functions nor those of a program that was linked without -rdynamic. */
#pragma once

#include "preload/stacks/modules.h"

/* NULL when the module's symbol tables do not cover the address. */
const char *function_name(const struct module *module, const void *return_address);
