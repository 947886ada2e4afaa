/* Makes one C file of a main function and all that it needs from the workload's sources. */
#pragma once

#include <glib.h>

/* `top` is C text that defines main. */
void append_program(GString *out, const char *top);
