/* The shim's messages to the user. */
#pragma once

/* Writes one line to standard error. The lock need not be held. */
__attribute__((format(printf, 1, 2))) void shim_warn(const char *format, ...);
