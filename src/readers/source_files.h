/* Finds the source files that frames name, makes their paths relative, and reads their text. */
#pragma once

#include "reports/model/model.h"

typedef struct Sources Sources;

/* `root` is the user's --source-root, or NULL. */
Sources *sources_new(const char *root);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

bool has_source_suffix(const char *path);

/* The lines of a file as the compiler has named it. There are none if it cannot be read. */
const GPtrArray *sources_lines(const Sources *sources, const char *file, enum owner owner);

/* Gives the frames that a comparison goes by their text. Call it while the sources are still those
 * of the build. */
void sources_add_line_texts(const Sources *sources, const Report *result);

/* This is the `find_file` of reports/compare/same_place.h. */
const GPtrArray *sources_find_in_build(const Finding *finding, const char *name,
                                       const Frame *earlier, void *sources);

/* Unless the user has given a root, a defect that is in `stored_defects` keeps the paths and the
 * text that it has there, since the sources may have changed or be elsewhere. */
void sources_add_excerpts(const Sources *sources, Report *report, const GPtrArray *stored_defects);
