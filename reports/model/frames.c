#include "reports/model/frames.h"

#include "common/ompi_facts.h"
#include "common/workload.h"

static const Frame *first_frame_from(const GPtrArray *stack, enum origin one, enum origin other)
{
    EACH (const Frame *, frame, stack) {
        if (frame->origin == one || frame->origin == other)
            return frame;
    }
    return NULL;
}

const Frame *first_frame_outside_mpi(const GPtrArray *stack)
{
    return first_frame_from(stack, ORIGIN_PROGRAM, ORIGIN_LIBRARY);
}

const Frame *first_program_frame(const GPtrArray *stack)
{
    return first_frame_from(stack, ORIGIN_PROGRAM, ORIGIN_PROGRAM);
}

const Frame *first_script_frame(const GPtrArray *stack)
{
    EACH (const Frame *, frame, stack) {
        if (frame->is_script)
            return frame;
    }
    return NULL;
}

const char *frame_place(const Frame *frame)
{
    if (frame->file && frame->line)
        return text_printf("%s:%" G_GINT64_FORMAT, base_name(frame->file), frame->line);
    return text_printf("%s+0x%" G_GINT64_MODIFIER "x", base_name(frame->module), frame->offset);
}

const char *frame_text(const Frame *frame)
{
    return frame->function ? text_printf("%s (%s)", frame->function, frame_place(frame))
                           : frame_place(frame);
}

guint shown_depth(const GPtrArray *stack)
{
    EACH (const Frame *, frame, stack) {
        if (frame_is_in_workload(frame))
            return index_frame;
        if (g_strcmp0(frame->function, "main") == 0 && !frame->is_script)
            return index_frame + 1;
    }
    return stack->len;
}

bool frame_is_in_workload(const Frame *frame)
{
    return g_str_equal(base_name(frame->module), WORKLOAD_CASES_FILE);
}

bool frame_is_in_pmix(const Frame *frame)
{
    return g_str_has_prefix(base_name(frame->module), OMPI_PMIX_LIBRARY);
}

const char *frame_function(const Frame *frame)
{
    if (!frame->function || strchr(frame->function, '('))
        return frame->function;
    return text_printf("%.*s", (int)strcspn(frame->function, "."), frame->function);
}

const char *frame_function_key(const Frame *frame)
{
    /* Static functions of different files may have the same name. */
    if (frame->function)
        return text_printf("%s %s", frame_function(frame),
                           base_name(frame->file ? frame->file : frame->module));
    return text_printf("%s+%010" G_GINT64_MODIFIER "x", base_name(frame->module),
                       frame->function_start ? frame->function_start : frame->offset);
}

const char *first_function_name(const GPtrArray *stack)
{
    EACH (const Frame *, frame, stack) {
        if (frame->function)
            return frame_function(frame);
    }
    return NULL;
}

const char *editable_file(const char *file)
{
    const char *link = strstr(file, OMPI_PROFILE_LINK);

    return link ? text_printf("%.*s" OMPI_PROFILE_TARGET "%s", (int)(link - file), file,
                              link + strlen(OMPI_PROFILE_LINK))
                : file;
}

bool stack_runs_own_code(const GPtrArray *stack)
{
    const Frame *library = NULL;

    EACH (const Frame *, frame, stack) {
        if (frame_is_in_workload(frame))
            return false;
        if (frame->origin == ORIGIN_PROGRAM)
            return true;
        if (frame->origin == ORIGIN_LIBRARY)
            library = frame;
        if (frame->origin != ORIGIN_MPI && frame->origin != ORIGIN_BINDING)
            continue;
        if (!library || frame->is_exported)
            return library && ompi_runs_callbacks(frame_function(frame));
    }
    return library && !frame_is_in_pmix(library);
}

guint first_outside_polling(const GPtrArray *stack)
{
    guint first = 0;

    EACH (const Frame *, frame, stack) {
        if (g_strcmp0(frame->function, OMPI_PROGRESS_FUNCTION) == 0)
            first = index_frame + 1;
    }
    return first;
}

const char *mpi_call_on(const GPtrArray *stack)
{
    const char *call = NULL;

    EACH (const Frame *, frame, stack) {
        const char *name = frame->origin == ORIGIN_MPI ? frame_function(frame) : NULL;
        if (name && (g_str_has_prefix(name, "MPI") || g_str_has_prefix(name, "PMPI")))
            call = text_of(strstr(name, "MPI"));
        if (call && (frame->origin == ORIGIN_PROGRAM || frame->origin == ORIGIN_LIBRARY))
            break;
    }
    return call;
}

const Frame *first_exported_frame(const GPtrArray *stack)
{
    EACH (const Frame *, frame, stack) {
        if (frame->origin == ORIGIN_MPI && frame->is_exported)
            return frame;
    }
    return NULL;
}

const Frame *blamed_frame(const Finding *finding)
{
    const Blame *blame = finding_blame(finding);

    if (blame && (blame->stack->len > 0 || finding->owner == OWNER_MPI))
        return frame_at(blame->stack, 0);
    return first_program_frame(finding->stack) ?: frame_at(finding->stack, 0);
}

const Frame *recognised_frame(const Finding *finding)
{
    const Frame *frame = blamed_frame(finding);
    const Blame *blame = finding_blame(finding);

    for (guint index = 1; blame && index < blame->stack->len && finding->kind >= KIND_LEAK;
         index++) {
        if (!frame->is_script || !frame->text || !frame_at(blame->stack, index)->is_script ||
            !g_regex_match_simple("(^|:)\\s*return\\b", frame->text, 0, 0))
            break;
        frame = frame_at(blame->stack, index);
    }
    return frame;
}
