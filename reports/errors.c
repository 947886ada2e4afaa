#include "reports/errors.h"

bool refuse_input(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(COMMFAULT_ERROR, EXIT_BAD_INPUT, format, arguments));
    va_end(arguments);
    return false;
}

bool give_up(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(COMMFAULT_ERROR, EXIT_INCONCLUSIVE, format, arguments));
    va_end(arguments);
    return false;
}
