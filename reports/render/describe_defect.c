#include "reports/render/describe_defect.h"

static const char *place_text(const SourceLine *place, const char *file)
{
    if (place->file && place->line)
        return text_printf("%s:%" G_GINT64_FORMAT, file, place->line);
    return place->module ? frame_place(&(Frame){.module = place->module, .offset = place->offset})
                         : NULL;
}

const char *short_place(const SourceLine *place)
{
    const char *text = place_text(place, base_name(place->file));

    return text ? text : text_of("-");
}

const char *full_place(const SourceLine *place)
{
    const char *text = place_text(place, place->file);

    if (text && place->function)
        return text_printf("%s (%s)", place->function, text);
    return text ? text : place->function;
}

/* Without source text, the numbers of the lines are all that there is to show. */
static const char *way_out_numbers(const Defect *defect)
{
    g_autoptr(GPtrArray) numbers = g_ptr_array_new();

    EACH (const SourceLine *, line, defect->way_out)
        g_ptr_array_add(numbers, (char *)text_printf("%" G_GINT64_FORMAT, line->line));
    if (numbers->len < 2 || defect->excerpt->len > 0)
        return NULL;
    return text_printf("lines %s; for their text, give --source-root", texts_joined(numbers, ", "));
}

const char *trigger_heading(enum trigger trigger)
{
    static const char *const meanings[] = {
        [TRIGGER_NONE] = "a correct program, with no fault",
        [TRIGGER_PROGRAM] = "ids that run out, a callback that refuses, or a wrong argument",
        [TRIGGER_PEER] = "a failed message, collective, launcher request or process",
        [TRIGGER_RESOURCE] = "a failed allocation, or a step that can fail in no other way"};

    return trigger ? text_printf("%s (%s)", trigger_names[trigger], meanings[trigger]) : NULL;
}

const char *group_heading(const GPtrArray *defects, guint index)
{
    const Defect *defect = defects->pdata[index];
    const Defect *previous = index ? defects->pdata[index - 1] : NULL;
    bool has_groups = false;

    if (previous && previous->trigger == defect->trigger &&
        defect_fails(previous) == defect_fails(defect))
        return NULL;
    EACH (const Defect *, other, defects)
        has_groups |= other->trigger > TRIGGER_NONE;
    if (!has_groups)
        return NULL;
    return defect->trigger ? text_printf("Trigger: %s", trigger_heading(defect->trigger))
                           : text_of("Only in the baseline");
}

static const char *fix_text(const Defect *defect)
{
    const char *held = defect->variable
                           ? text_printf("`%s` is still held at line %" G_GINT64_FORMAT,
                                         defect->variable, defect->place.line)
                           : NULL;
    const char *released =
        defect->released_by ? text_printf("on success it is released by `%s`", defect->released_by)
                            : NULL;

    return held && released ? text_printf("%s; %s", held, released) : held ?: released;
}

GArray *defect_facts(const Defect *defect)
{
    GArray *facts = g_array_new(false, false, sizeof(struct fact));

    add_fact(facts, "place", full_place(&defect->place));
    add_fact(facts, "trigger", trigger_heading(defect->trigger));
    add_fact(facts, "to release", fix_text(defect));
    add_fact(facts, "way out", way_out_numbers(defect));
    add_fact(facts, "calls", defect->calls->len ? texts_joined(defect->calls, ", ") : NULL);
    add_fact(facts, "sites", defect->sites->len ? texts_joined(defect->sites, ", ") : NULL);
    if (defect->change == CHANGE_GROWN && defect->count != defect->baseline_count)
        add_fact(facts, "count",
                 text_printf("from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                             defect->baseline_count, defect->count));
    EACH (const SourceLine *, cause, defect->other_causes)
        add_fact(facts, "also arises as",
                 text_printf("%s (%s)", cause->title ? cause->title : "?", short_place(cause)));
    EACH (const char *, note, defect->notes)
        add_fact(facts, "note", note);
    return facts;
}

bool defect_marks_line(const Defect *defect, const SourceLine *line)
{
    EACH (const SourceLine *, step, defect->way_out) {
        if (step->line == line->line && step->file == line->file)
            return true;
    }
    return line->line == defect->place.line;
}

const char *excerpt_caption(const Defect *defect)
{
    return defect->way_out->len > 1
               ? "way out (the marked lines ran, from the failed call to the return)"
               : "source";
}

GPtrArray *excerpt_lines(const Defect *defect)
{
    GPtrArray *lines = g_ptr_array_new();
    gint64 previous = 0;

    EACH (const SourceLine *, line, defect->excerpt) {
        const char *text = line->text ? line->text : "";
        if (previous && line->line != previous + 1)
            g_ptr_array_add(lines, (char *)text_of("    ..."));
        previous = line->line;
        g_ptr_array_add(lines, (char *)text_printf("%c %5" G_GINT64_FORMAT "%s%s",
                                                   defect_marks_line(defect, line) ? '>' : ' ',
                                                   line->line, *text ? "  " : "", text));
    }
    return lines;
}

const char *line_numbers_hint(const Report *report)
{
    bool lacks_lines[2] = {false};

    EACH (const Defect *, defect, report->defects)
        lacks_lines[defect->owner] |= defect->place.module && !defect->place.line;
    if (lacks_lines[OWNER_MPI])
        return text_printf(
            "For source lines, use an Open MPI that was configured with CFLAGS=-g%s.",
            lacks_lines[OWNER_APPLICATION] ? ", and compile the program with -g" : "");
    return lacks_lines[OWNER_APPLICATION]
               ? text_of("For source lines, compile the program with -g.")
               : NULL;
}

bool finding_is_shown_in_full(const Defect *defect, const Finding *finding)
{
    return finding->id == g_ptr_array_index(defect->findings, 0) || finding->history_note ||
           (defect->change == CHANGE_GROWN && finding_fails(finding));
}

const char *finding_heading(const Finding *finding)
{
    const char *title = finding->scope
                            ? text_printf("%s, in %s", finding_title(finding), finding->scope)
                            : finding_title(finding);

    return text_printf("%s%s%s%s%s", change_names[finding->change], finding->change ? " " : "",
                       title, finding->caused_by ? ", which follows from " : "",
                       finding->caused_by ? finding->caused_by : "");
}
