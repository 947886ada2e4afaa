/* The descriptions of findings that all output formats share. The texts are interned, and each
 * format has to escape them itself. */
#pragma once

#include "reports/model/frames.h"
#include "reports/model/titles.h"

struct kind_help {
    const char *meaning;
    const char *advice;
};

extern const struct kind_help kind_help[KIND_COUNT];

/* Returns the frame that a reader should look at first, or NULL if the stack is empty. */
const Frame *finding_key_frame(const Finding *finding);

struct fact {
    const char *label;
    const char *text;
};

/* Does nothing if the text is NULL. */
void add_fact(GArray *facts, const char *label, const char *text);

/* Returns an array of struct fact: everything to show except stacks and the replay command. */
GArray *finding_facts(const Finding *finding);

/* Returns a list of LabelledStack: the finding's own stack, its other stacks, and the stacks of the
 * changes in its history that are not folded. */
GPtrArray *finding_stacks(const Finding *finding);

const char *live_objects_text(const Finding *live);
const char *suppression_text(const Suppression *entry);

/* Whether a report should show the scenario's note. */
bool scenario_needs_attention(const Scenario *scenario);
