#include "reports/model/frames.h"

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
        if (g_strcmp0(frame->function, "main") == 0)
            return index_frame + 1;
    }
    return stack->len;
}
