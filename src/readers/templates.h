/* Goes from a line of one of Open MPI's generated bindings to the line of its template. */
#pragma once

#include <glib.h>

/* Returns the path of the template that the file was generated from, or NULL for any other file. */
const char *template_of(const char *file);

/* Returns the number of the template's line, or 0 if the generator has written this line itself. */
gint64 line_in_template(const GPtrArray *generated, gint64 line, const GPtrArray *template);
