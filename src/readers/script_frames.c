#include "src/readers/script_frames.h"

#include "reports/model/frames.h"

Frame *script_frame_new(const char *file, const char *function, gint64 line)
{
    Frame *frame = entity_new(&frame_schema);
    bool is_installed = file && (strstr(file, "-packages/") || strstr(file, "/lib/python3") ||
                                 strstr(file, "/lib64/python3"));

    *frame = (Frame){
        function,         file, line, file, line, is_installed ? ORIGIN_LIBRARY : ORIGIN_PROGRAM,
        .is_script = true};
    return frame;
}

void stack_insert_script(GPtrArray *stack, const GPtrArray *script, const char *interpreter)
{
    const Frame *native_program = first_program_frame(stack);
    const Frame *caller = first_frame_outside_mpi(stack);

    EACH (Frame *, frame, stack)
        frame->is_runtime |= frame->module == interpreter;
    if (script->len == 0)
        return;
    /* The caller of MPI stays, even if it is linked into the interpreter. */
    EACH (const Frame *, frame, stack) {
        if (frame->module == interpreter && frame != caller)
            g_ptr_array_set_size(stack, (gint)index_frame);
    }
    /* Where even the tests are installed, the outermost function stands for the program. */
    if (!first_program_frame(script))
        ((Frame *)g_ptr_array_index(script, script->len - 1))->origin = ORIGIN_PROGRAM;
    EACH (Frame *, frame, script) {
        frame->native_program = native_program;
        g_ptr_array_add(stack, entity_ref(frame));
    }
}
