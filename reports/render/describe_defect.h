/* The descriptions of defects that all output formats share. As in describe.h, the texts are
 * interned and not escaped. */
#pragma once

#include "reports/render/describe.h"

/* Returns "comm.c:147", or "libmpi.so.40+0x3a1c2" without debug information, or "-". */
const char *short_place(const SourceLine *place);

/* Returns "ompi_comm_split (ompi/communicator/comm.c:147)". */
const char *full_place(const SourceLine *place);

/* The trigger's name and meaning; NULL if it is not known. */
const char *trigger_heading(enum trigger trigger);

/* The heading to put before this defect of a sorted list, or NULL. A list whose defects all need no
 * fault has none. */
const char *group_heading(const GPtrArray *defects, guint index);

/* Returns an array of struct fact: everything to show except source lines and findings. */
GArray *defect_facts(const Defect *defect);

/* Whether the line of the defect's excerpt is its place, or is on its way out. */
bool defect_marks_line(const Defect *defect, const SourceLine *line);

/* Returns what the marks in the defect's excerpt mean. */
const char *excerpt_caption(const Defect *defect);

/* Returns the excerpt as lines of text, with numbers and marks. It is empty without source text. */
GPtrArray *excerpt_lines(const Defect *defect);

/* Returns a line that says how to get line numbers, or NULL if no defect lacks them. */
const char *line_numbers_hint(const Report *report);

/* Whether a report shows the finding's stacks under its defect. The first finding stands for the
 * others, which get one line each, unless they have a history that the user asked for. */
bool finding_is_shown_in_full(const Defect *defect, const Finding *finding);

/* Returns the finding's title, with its change since the baseline and what it follows from. */
const char *finding_heading(const Finding *finding);
