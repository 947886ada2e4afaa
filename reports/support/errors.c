#include "reports/support/errors.h"

bool fail_with(GError **error, enum exit_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(COMMFAULT_ERROR, (int)status, format, arguments));
    va_end(arguments);
    return false;
}
