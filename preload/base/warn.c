#include "preload/base/warn.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void shim_warn(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "commfault: %s\n", text);
}
