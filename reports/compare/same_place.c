#include "reports/compare/same_place.h"

#include "reports/model/diff.h"
#include "reports/model/frames.h"
#include "reports/model/line_evidence.h"

/* The weights of the evidence. Each outweighs all that come after it. */
enum {
    BY_DIFF = 4000,
    SAME_TEXT = 2000,
    SAME_FUNCTION = 1000,
    FOR_CONTEXT = 20, /* times its agreement */
    SAME_FILE = 8,
    SAME_LINE = 4,
    SOME_EVIDENCE = 1,
};

struct pair {
    const Frame *earlier;
    const Frame *current;
    const struct changed_file *change; /* of the earlier file, or NULL */
    const GPtrArray *old_file;         /* as it is today; NULL if it is gone or cannot be read */
    bool has_same_file;
    bool has_same_function;
};

static int likeness(const Frame *earlier, const Frame *frame, bool has_same_file)
{
    return (frame_function(earlier) == frame_function(frame)) * SAME_FUNCTION +
           context_agreement(earlier, frame) * FOR_CONTEXT + has_same_file * SAME_FILE +
           (has_same_file && earlier->line == frame->line) * SAME_LINE;
}

static bool is_rival(const GPtrArray *rivals, const Frame *earlier, gint64 line)
{
    EACH (const Frame *, rival, rivals) {
        if (rival->line == line && g_str_equal(base_name(rival->file), base_name(earlier->file)))
            return true;
    }
    return false;
}

/* How well the earlier line is still to be found in its own file, at a line that has no finding. If
 * that fits better than a finding's line, the earlier finding has been fixed. */
static int likeness_of_fixed_line(const struct pair *pair, const GPtrArray *rivals)
{
    g_autoptr(GPtrArray) candidates =
        pair->old_file ? lines_like(pair->old_file, pair->earlier) : entity_list_new();
    int best = 0;

    EACH (const Frame *, candidate, candidates) {
        if (!is_rival(rivals, pair->earlier, candidate->line))
            best = MAX(best, likeness(pair->earlier, candidate, true));
    }
    return best;
}

/* Whether the function can have been renamed or moved, or the line taken out into another. */
static bool may_have_moved(const struct pair *pair)
{
    int agreement = context_agreement(pair->earlier, pair->current);

    if (pair->has_same_file && pair->has_same_function)
        return true;
    if (pair->old_file && file_mentions_function(pair->old_file, pair->earlier))
        return pair->has_same_file ? agreement >= FULL_AGREEMENT * 2 / 3
                                   : pair->has_same_function &&
                                         !g_str_equal(pair->current->function ?: "", "main") &&
                                         agreement >= FULL_AGREEMENT / 2;
    return agreement >= FULL_AGREEMENT / 4;
}

static int score_by_text(const struct pair *pair, const GPtrArray *rivals)
{
    int score = likeness(pair->earlier, pair->current, pair->has_same_file);
    int elsewhere = likeness_of_fixed_line(pair, rivals);

    if (!may_have_moved(pair))
        return 0;
    if (frames_have_same_text(pair->earlier, pair->current))
        return elsewhere > score ? 0 : SAME_TEXT + score;
    /* The line itself may have been edited, as when a variable is renamed. */
    int agreement = context_agreement(pair->earlier, pair->current);
    bool is_in_place = pair->has_same_function ? pair->earlier->line == pair->current->line ||
                                                     agreement >= FULL_AGREEMENT / 2
                                               : agreement == FULL_AGREEMENT;
    return pair->has_same_file && is_in_place && elsewhere < score ? score : 0;
}

/* Without sources, two of the function, the file and the line have to agree. */
static int score_by_names(const struct pair *pair)
{
    const Frame *earlier = pair->earlier;
    const Frame *current = pair->current;
    bool has_lines = earlier->line && current->line;
    bool is_same_module = g_str_equal(base_name(earlier->module), base_name(current->module));
    bool is_same_unit = has_lines ? pair->has_same_file : is_same_module;
    bool is_same_line =
        has_lines ? earlier->line == current->line : earlier->offset == current->offset;

    if (pair->has_same_function + is_same_unit + is_same_line < 2 ||
        (!is_same_unit && (pair->old_file || !is_same_module)))
        return 0;
    return SOME_EVIDENCE + pair->has_same_function * SAME_FUNCTION + is_same_unit * SAME_FILE +
           is_same_line * SAME_LINE;
}

int same_place_score(const Frame *earlier, const Finding *current, const GPtrArray *rivals,
                     const struct todays_code *code)
{
    const Frame *frame = recognised_frame(current);

    if (!earlier || !frame)
        return earlier == frame ? SOME_EVIDENCE : 0;
    struct pair pair = {earlier, frame, diff_file_from(code->diff, earlier->file),
                        .has_same_function = frame_function(earlier) == frame_function(frame)};
    const char *name = base_name(pair.change ? pair.change->path : earlier->file);
    bool has_texts = earlier->text && frame->text;
    pair.has_same_file = earlier->file && g_str_equal(name, base_name(frame->file));
    if (earlier->file && code->find_file)
        pair.old_file = code->find_file(current, name, earlier, code->context);
    /* A baseline may be older than the diff, so the diff's word is checked where it can be. */
    gint64 line = pair.change ? line_after_change(pair.change, earlier->line) : 0;
    if (pair.has_same_file && line == frame->line &&
        (!has_texts || frames_have_same_text(earlier, frame)))
        return BY_DIFF;
    return has_texts ? score_by_text(&pair, rivals) : score_by_names(&pair);
}
