#include "reports/render/describe.h"

const struct kind_help kind_help[KIND_COUNT] = {
    [KIND_WRONG_RESULT] =
        {"A group operation, or the program by its own check, gave a wrong answer.",
         "In Open MPI, compare processes by name: a sentinel and a pointer can be the same "
         "process."},
    [KIND_USE_AFTER_FREE] = {"An object was released or used after its destruction.",
                             "Decide which of the two places owns the reference, and remove the "
                             "other's release."},
    [KIND_MEMORY_ERROR] = {"Memcheck saw an invalid read, write or free.",
                           "Compare the stack of the access with that of the earlier free."},
    [KIND_CRASH] = {"A rank died of a signal.",
                    "Replay with --valgrind to see the first invalid access."},
    [KIND_HANG] = {"The job stopped making progress.",
                   "Look for a wait that the error path never completes."},
    [KIND_OVER_RELEASE] = {"An object has fewer references than holders.",
                           "Remove the release that has no retain, or add the missing retain."},
    [KIND_SWALLOWED_ERROR] = {"A step failed, and the call reported success.",
                              "Pass the step's error on to the caller."},
    [KIND_BAD_ERROR_RETURN] =
        {"A failed call returned a wrong code or handle, or did not run its error handler once.",
         "Convert the code, run the handler once, and reset the output handle."},
    [KIND_LEAK] = {"An object was never freed, or can no longer be freed.",
                   "Free it on every path that leaves the call, or before MPI_Finalize."},
    [KIND_REF_LEAK] = {"An object has more references than holders.",
                       "Release the reference on every path, or free the handle that holds it."},
    [KIND_HEAP_LEAK] = {"A block of heap memory was lost.",
                        "Free the block on every path that leaves the call."},
};

static const Frame *first_source_line(const GPtrArray *stack, enum origin origin)
{
    EACH (const Frame *, frame, stack) {
        if (frame->origin == origin && frame->file && frame->line)
            return frame;
    }
    return NULL;
}

const Frame *finding_key_frame(const Finding *finding)
{
    const Frame *frame = NULL;

    if (finding->owner == OWNER_MPI)
        frame = first_source_line(finding->stack, ORIGIN_MPI);
    if (!frame)
        frame = first_source_line(finding->stack, ORIGIN_PROGRAM);
    if (!frame)
        frame = first_frame_outside_mpi(finding->stack);
    return frame || finding->stack->len == 0 ? frame : g_ptr_array_index(finding->stack, 0);
}

static const char *tallies_text(const GPtrArray *tallies)
{
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const Tally *, tally, tallies)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               counted(tally->count, tally->class ? tally->class : "object"));
    return text->len ? text_of(text->str) : NULL;
}

void add_fact(GArray *facts, const char *label, const char *text)
{
    if (text)
        g_array_append_val(facts, ((struct fact){label, text}));
}

static const char *references_text(const Finding *finding)
{
    const char *holders = tallies_text(finding->holders);

    if (finding->expected == finding->actual)
        return NULL;
    return text_printf("%" G_GINT64_FORMAT " expected, %" G_GINT64_FORMAT " actual; held by %s",
                       finding->expected, finding->actual, holders ? holders : "nothing");
}

/* A single object from a stack needs no number. */
static const char *ordinals_text(const Finding *finding)
{
    const GArray *ordinals = finding->ordinals;

    if (ordinals->len == 0 || g_array_index(ordinals, gint64, ordinals->len - 1) == 1)
        return NULL;
    return text_printf("number %s of those made at this stack on rank %" G_GINT64_FORMAT
                       "; 'run --break %s' stops at the first",
                       rank_ranges(ordinals, ", "), finding->subject_rank, finding->id);
}

GArray *finding_facts(const Finding *finding)
{
    GArray *facts = g_array_new(false, false, sizeof(struct fact));

    add_fact(
        facts, "count",
        text_printf("%" G_GINT64_FORMAT " on %s%s", finding->count, ranks_text(finding->ranks),
                    finding->is_growing && finding->change < CHANGE_FIXED ? ", and growing" : ""));
    add_fact(facts, "which", ordinals_text(finding));
    add_fact(facts, "scope", finding->scope);
    add_fact(facts, "objects", texts_listed(finding->objects));
    add_fact(facts, "detail", finding->detail);
    add_fact(facts, "holds", tallies_text(finding->holds));
    add_fact(facts, "references", references_text(finding));
    add_fact(facts, "in the program", finding->library ? finding->location : NULL);
    add_fact(facts, "made by", finding->library);
    add_fact(facts, "path", finding->path);
    add_fact(facts, "seen in",
             finding->scenarios->len > 1 ? texts_listed(finding->scenarios) : NULL);
    add_fact(facts, "history", finding->history_note);
    return facts;
}

static bool has_frame(const GPtrArray *stacks, const Frame *wanted)
{
    EACH (const LabelledStack *, labelled, stacks) {
        EACH (const Frame *, frame, labelled->stack) {
            if (frame->module == wanted->module && frame->offset == wanted->offset)
                return true;
        }
    }
    return false;
}

GPtrArray *finding_stacks(const Finding *finding)
{
    static const char *const labels[KIND_COUNT] = {[KIND_LEAK] = "made at",
                                                   [KIND_HEAP_LEAK] = "allocated at",
                                                   [KIND_USE_AFTER_FREE] = "used at",
                                                   [KIND_SWALLOWED_ERROR] = "failed at",
                                                   [KIND_CRASH] = "crashed at"};
    GPtrArray *stacks = entity_list_new();

    if (shown_depth(finding->stack) > 0 && finding->kind != KIND_HANG)
        add_labelled_stack(stacks, labels[finding->kind] ? labels[finding->kind] : "at",
                           finding->stack);
    EACH (const LabelledStack *, other, finding->other_stacks) {
        if (shown_depth(other->stack) > 0 || other->stack->len == 0)
            g_ptr_array_add(stacks, entity_ref(other));
    }
    EACH (const CountChange *, change, finding->history) {
        if (!change->is_folded)
            add_labelled_stack(stacks,
                               text_printf("%s (%+" G_GINT64_FORMAT ", to %" G_GINT64_FORMAT ") at",
                                           change->change > 0 ? "retained" : "released",
                                           change->change, change->count),
                               change->stack);
    }
    const Blame *blame = finding->caused_by ? NULL : finding_blame(finding);
    if (blame && blame->stack->len > 0 && !has_frame(stacks, frame_at(blame->stack, 0)))
        add_labelled_stack(stacks, "the cause is at", blame->stack);
    return stacks;
}

const char *live_objects_text(const Finding *live)
{
    const Frame *frame = finding_key_frame(live);

    return text_printf("%s%s from %s at %s, on %s", live->is_growing ? "growing: " : "",
                       counted(live->count, live->class ? live->class : "object"),
                       live->call ? live->call : "Open MPI", frame ? frame_text(frame) : "?",
                       ranks_text(live->ranks));
}

const char *suppression_text(const Suppression *entry)
{
    return text_printf("%s: %s: %s", entry->place ? entry->place : "?",
                       entry->uses ? text_printf("used for %s", counted(entry->uses, "finding"))
                                   : "stale",
                       entry->reason ? entry->reason : "");
}

bool scenario_needs_attention(const Scenario *scenario)
{
    return scenario->note && (scenario->outcome == OUTCOME_ERROR || scenario->must_fire ||
                              (!scenario->site && scenario->outcome == OUTCOME_NOT_REACHED) ||
                              g_str_has_prefix(scenario->note, NOT_TRIED));
}
