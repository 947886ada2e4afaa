/* A macro that loops over a GPtrArray, as in EACH (Finding *, finding, list). It also declares the
 * current index, named after the item: here index_finding. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EACH(type, item, list)                                                                     \
    for (guint index_##item = 0, once_##item = 1; once_##item; once_##item = 0)                    \
        for (type item;                                                                            \
             index_##item < (list)->len && ((item = g_ptr_array_index(list, index_##item)), true); \
             index_##item++)
