/* Renders a report in each of the output formats. Every format has its own file in this folder, and
 * always gives the same bytes for the same report. */
#pragma once

#include "reports/model/model.h"

struct render_options {
    bool uses_colour;
    const char *source_root; /* the repository's top folder, as the compiler saw it */
    const char *repository;  /* if this and `commit` are set, frames link to their source lines */
    const char *commit;
    const char *folders; /* that have the results, as words of a shell */
};

typedef void renderer(GString *out, const Report *report, const struct render_options *options);

renderer render_text, render_json, render_markdown, render_sarif, render_junit, render_html;

/* Two more forms of text. The second is for a report that has been cut down to one defect. */
renderer render_overview, render_one_defect;

/* Append the details of one defect or finding as plain text, for other formats to embed. */
void render_defect_text(GString *out, const Defect *defect);
void render_finding_text(GString *out, const Finding *finding);

/* `facts` is an array of struct fact. */
void append_markdown_facts(GString *out, const GArray *facts);

void append_json(GString *out, const json_t *json, size_t flags);

/* Returns the path of the frame's source file relative to its repository, or NULL if unknown. */
const char *frame_repository_path(const Frame *frame, const struct render_options *options);

/* Return the web address of the source line, or NULL if there is nothing to link to. */
const char *frame_link(const Frame *frame, const struct render_options *options);
const char *place_link(const SourceLine *place, const struct render_options *options);
