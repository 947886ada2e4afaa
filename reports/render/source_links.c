/* Maps stack frames to paths in their repository, and to web links to their source lines. */
#include "common/ompi_facts.h"
#include "reports/model/frames.h"
#include "reports/render/render.h"

const char *frame_repository_path(const Frame *frame, const struct render_options *options)
{
    const char *root = options->source_root;

    if (!frame->file || frame->origin == ORIGIN_SYSTEM)
        return NULL;
    const char *file = editable_file(frame->file);
    if (root && g_str_has_prefix(file, root) && file[strlen(root)] == '/')
        return file + strlen(root) + 1;
    if (frame->origin == ORIGIN_MPI)
        return ompi_repository_path(file);
    return g_path_is_absolute(file) ? NULL : file;
}

const char *place_link(const SourceLine *place, const struct render_options *options)
{
    const char *path = place->file;

    if (!path || g_path_is_absolute(path) || !place->line || !options->repository ||
        !options->commit)
        return NULL;
    g_autofree char *address =
        g_strjoin("/", options->repository, "blob", options->commit, path, NULL);
    g_autofree char *escaped = g_uri_escape_string(address, "/:", false);
    return text_printf("%s#L%" G_GINT64_FORMAT, escaped, place->line);
}

const char *frame_link(const Frame *frame, const struct render_options *options)
{
    return place_link(
        &(SourceLine){.file = frame_repository_path(frame, options), .line = frame->line}, options);
}
