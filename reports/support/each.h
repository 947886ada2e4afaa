/* A loop over a GPtrArray: EACH (Finding *, finding, list). The position is in index_finding. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EACH(type, item, list)                                                                     \
    for (guint index_##item = 0, once_##item = 1; once_##item; once_##item = 0)                    \
        for (type item;                                                                            \
             index_##item < (list)->len && ((item = g_ptr_array_index(list, index_##item)), true); \
             index_##item++)
