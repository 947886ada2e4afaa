/* The sentences that all formats share. Results are interned, and not escaped. */
#pragma once

#include "reports/model/frames.h"
#include "reports/model/titles.h"

struct kind_help {
    const char *cell; /* its short name in the matrix */
    const char *meaning;
    const char *advice;
};

extern const struct kind_help kind_help[KIND_COUNT];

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

const char *live_objects_text(const Finding *live);
const char *suppression_text(const Suppression *entry);

/* Whether a report should show the scenario's note. */
bool scenario_needs_attention(const Scenario *scenario);
