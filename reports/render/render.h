/* The output formats, one in each file. The same report always gives the same bytes. */
#pragma once

#include "reports/model/model.h"

struct render_options {
    bool uses_colour;
    const char *source_root; /* the repository's top folder, as the compiler saw it */
    const char *repository;  /* with `commit`, frames link to their lines */
    const char *commit;
};

typedef void renderer(GString *out, const Report *report, const struct render_options *options);

renderer render_text, render_json, render_markdown, render_sarif, render_junit, render_html;

/* One finding as plain text, which other formats embed. */
void render_finding_text(GString *out, const Finding *finding);

void append_json(GString *out, const json_t *json, size_t flags);

/* The frame's file within its repository, or NULL. */
const char *frame_repository_path(const Frame *frame, const struct render_options *options);

/* NULL when there is nothing to link to. */
const char *frame_link(const Frame *frame, const struct render_options *options);
