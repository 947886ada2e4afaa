/* What a line of source is recognised by when its number, its function's name or its file's name
 * has changed: its text, and its context, which is a short hash of each of its nearest neighbours.
 * In both, the name of its own function is left out. `lines` is a file's text, and numbers count
 * from 1.
 */
#pragma once

#include "reports/model/model.h"

enum {
    FULL_AGREEMENT = 24
};

/* Sets the frame's text and context. */
void frame_take_evidence(Frame *frame, const GPtrArray *lines);

/* Whether both frames have a text, and it is the same but for spaces and their functions' names. */
bool frames_have_same_text(const Frame *one, const Frame *other);

/* From 0 to FULL_AGREEMENT. */
int context_agreement(const Frame *earlier, const Frame *current);

/* Whether the function's name occurs in the file at all. */
bool file_mentions_function(const GPtrArray *lines, const Frame *frame);

/* Returns a list of Frame, one for each line of the file that has the frame's text. Those that are
 * not in a function of the same name have no function. */
GPtrArray *lines_like(const GPtrArray *lines, const Frame *frame);
