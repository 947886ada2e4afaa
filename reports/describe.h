/* The sentences that all formats share. Results are interned, and not escaped. */
#pragma once

#include "reports/model.h"

struct kind_help {
    const char *cell; /* its short name in the matrix */
    const char *meaning;
    const char *advice;
};

extern const struct kind_help kind_help[KIND_COUNT];

/* Takes NULL. */
const char *base_name(const char *path);

/* "comm.c:147", or "libmpi.so.40+0x3a1c2" without debug information. */
const char *frame_place(const Frame *frame);
const char *frame_text(const Frame *frame);

/* How many frames are worth showing: none past the program's main. */
guint shown_depth(const GPtrArray *stack);

/* "0-3,8", or with another separator. The ranks are sorted. */
const char *rank_ranges(const GArray *ranks, const char *separator);
const char *ranks_text(const GArray *ranks);

/* "1 finding", "2 findings". */
const char *counted(gint64 count, const char *noun);

const char *finding_title(const Finding *finding);

/* The frame to look at first, or NULL. */
const Frame *finding_key_frame(const Finding *finding);

struct fact {
    const char *label;
    const char *text;
};

/* Of struct fact: what there is to say besides stacks and the replay command. */
GArray *finding_facts(const Finding *finding);

/* Of LabelledStack: its own stack, the others, and what remains of its history. */
GPtrArray *finding_stacks(const Finding *finding);

const char *live_site_text(const Finding *site);
const char *suppression_text(const Suppression *entry);

/* Whether a report should show the scenario's note. */
bool scenario_needs_attention(const Scenario *scenario);

/* Appends text with control characters and direction overrides spelt out, as in \x1b. */
void append_printable(GString *out, const char *text);
