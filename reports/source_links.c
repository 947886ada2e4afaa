#include "reports/render.h"

/* Open MPI's own files are recognised wherever they were built. */
static const char *open_mpi_path(const char *file)
{
    const char *ompi = g_strrstr(file, "/ompi/");
    const char *opal = g_strrstr(file, "/opal/");
    const char *last = !opal || (ompi && ompi > opal) ? ompi : opal;

    return last ? last + 1 : NULL;
}

const char *frame_repository_path(const Frame *frame, const struct render_options *options)
{
    const char *root = options->source_root;

    if (!frame->file || frame->origin == ORIGIN_SYSTEM)
        return NULL;
    if (root && g_str_has_prefix(frame->file, root) && frame->file[strlen(root)] == '/')
        return frame->file + strlen(root) + 1;
    if (frame->origin == ORIGIN_MPI)
        return open_mpi_path(frame->file);
    return g_path_is_absolute(frame->file) ? NULL : frame->file;
}

const char *frame_link(const Frame *frame, const struct render_options *options)
{
    const char *path = frame_repository_path(frame, options);

    if (!path || !frame->line || !options->repository || !options->commit)
        return NULL;
    g_autofree char *address =
        g_strjoin("/", options->repository, "blob", options->commit, path, NULL);
    g_autofree char *escaped = g_uri_escape_string(address, "/:", false);
    return text_printf("%s#L%" G_GINT64_FORMAT, escaped, frame->line);
}
