#include "reports/model/diff.h"

static void file_free(void *file)
{
    g_array_unref(((struct changed_file *)file)->edits);
    g_free(file);
}

GPtrArray *diff_new(void)
{
    return g_ptr_array_new_with_free_func(file_free);
}

struct changed_file *diff_add_file(GPtrArray *diff, const char *old_path, const char *path)
{
    struct changed_file *file = g_new(struct changed_file, 1);

    *file = (struct changed_file){old_path, path, g_array_new(false, false, sizeof(struct edit))};
    g_ptr_array_add(diff, file);
    return file;
}

bool path_ends_with(const char *full, const char *path)
{
    return full && path && g_str_has_suffix(full, path) &&
           (strlen(full) == strlen(path) || full[strlen(full) - strlen(path) - 1] == '/');
}

const struct changed_file *diff_file_from(const GPtrArray *diff, const char *old_path)
{
    for (guint index = 0; diff && index < diff->len; index++) {
        const struct changed_file *file = diff->pdata[index];
        if (path_ends_with(old_path, file->old_path))
            return file;
    }
    return NULL;
}

gint64 line_after_change(const struct changed_file *file, gint64 old_line)
{
    gint64 shift = 0;

    for (guint index = 0; index < file->edits->len; index++) {
        const struct edit *edit = &g_array_index(file->edits, struct edit, index);
        if (old_line < edit->old_line)
            break;
        if (old_line < edit->old_line + edit->deleted)
            return 0;
        shift += edit->added - edit->deleted;
    }
    return old_line + shift;
}

bool line_is_added(const struct changed_file *file, gint64 line)
{
    for (guint index = 0; index < file->edits->len; index++) {
        const struct edit *edit = &g_array_index(file->edits, struct edit, index);
        if (line >= edit->new_line && line < edit->new_line + edit->added)
            return true;
    }
    return false;
}
