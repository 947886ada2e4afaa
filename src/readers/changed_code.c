#include "src/readers/changed_code.h"

#include "reports/model/diff.h"
#include "reports/model/frames.h"
#include "src/readers/line_table.h"

struct search {
    const GPtrArray *diff;
    const char *root;
    GPtrArray *seen_files;
};

/* A build that was made elsewhere has the diff's paths under another root. */
static const void *changed_file_for(const char *compiled, void *context)
{
    const struct search *search = context;
    const char *file = editable_file(compiled);
    const struct changed_file *longest = NULL;

    EACH (const struct changed_file *, changed, search->diff) {
        if (path_ends_with(file, changed->path) &&
            (!longest || strlen(changed->path) > strlen(longest->path)))
            longest = changed;
    }
    g_autofree char *expected =
        longest ? g_build_filename(search->root, longest->path, NULL) : NULL;
    g_autofree char *inside = g_build_filename(search->root, "/", NULL);
    if (!longest || (g_str_has_prefix(file, inside) && !g_str_equal(file, expected) &&
                     g_file_test(expected, G_FILE_TEST_EXISTS)))
        return NULL;
    texts_add_once(search->seen_files, longest->path);
    return longest;
}

/* The file's nearest statement from this line on, downwards for a `step` of 1 and upwards for -1.
 */
static const struct statement *nearest(const GArray *statements, const void *file, gint64 line,
                                       int step)
{
    const struct statement *best = NULL;

    for (guint index = 0; index < statements->len; index++) {
        const struct statement *each = &g_array_index(statements, struct statement, index);
        if (each->file == file && (each->line - line) * step >= 0 &&
            (!best || (each->line - best->line) * step < 0))
            best = each;
    }
    return best;
}

static bool leaves_block(const GPtrArray *lines, gint64 first, gint64 last)
{
    for (gint64 number = MAX(first, 1); number <= MIN(last, lines->len); number++) {
        const char *text = lines->pdata[number - 1];
        if (text[strspn(text, " \t")] == '}')
            return true;
    }
    return false;
}

/* Returns the line that stands for deleted code, or 0. That is the next statement, unless the
 * deleted ones were the last of their block. */
static gint64 line_for_deletion(const GArray *statements, const struct changed_file *file,
                                const struct edit *edit, const GPtrArray *lines)
{
    const struct statement *next = nearest(statements, file, edit->new_line, 1);
    const struct statement *previous = nearest(statements, file, edit->new_line - 1, -1);

    if (!edit->deletes_code || !next || !previous || next->line < edit->new_line + edit->added)
        return 0;
    bool is_last_of_block = leaves_block(lines, edit->new_line, next->line);
    bool follows_block = leaves_block(lines, previous->line, edit->new_line - 1);
    /* Between two functions, nothing was deleted that could still run. */
    if (previous->function != next->function && follows_block && !is_last_of_block)
        return 0;
    return is_last_of_block && !follows_block ? previous->line : next->line;
}

static void clear_code(void *code)
{
    entity_unref(((struct changed_code *)code)->line);
}

static void add_code_of(GArray *code, const GArray *statements, const struct changed_file *file,
                        const GPtrArray *lines)
{
    g_autoptr(GHashTable) beside_deletions = g_hash_table_new(NULL, NULL);

    for (guint index = 0; index < file->edits->len; index++)
        g_hash_table_add(
            beside_deletions,
            GSIZE_TO_POINTER(line_for_deletion(
                statements, file, &g_array_index(file->edits, struct edit, index), lines)));
    for (guint index = 0; index < statements->len; index++) {
        const struct statement *each = &g_array_index(statements, struct statement, index);
        bool is_added = each->file == file && line_is_added(file, each->line);
        if (!is_added && !(each->file == file && each->line &&
                           g_hash_table_contains(beside_deletions, GSIZE_TO_POINTER(each->line))))
            continue;
        g_autofree char *text =
            each->line <= lines->len ? g_strndup(lines->pdata[each->line - 1], 300) : NULL;
        ChangedLine *line = entity_new(&changed_line_schema);
        *line = (ChangedLine){
            file->path, each->line, false, each->function, text ? text_of(g_strstrip(text)) : NULL,
            !is_added};
        g_array_append_val(code, ((struct changed_code){each->offset, line}));
    }
}

GArray *find_changed_code(const char *module, const GPtrArray *diff, const char *root,
                          const Sources *sources, GPtrArray *seen_files)
{
    g_autoptr(GArray) statements =
        module_statements(module, changed_file_for, &(struct search){diff, root, seen_files});
    GArray *code = g_array_new(false, false, sizeof(struct changed_code));

    g_array_set_clear_func(code, clear_code);
    EACH (const struct changed_file *, file, diff) {
        g_autofree char *path = g_build_filename(root, file->path, NULL);
        if (nearest(statements, file, 0, 1))
            add_code_of(code, statements, file,
                        sources_lines(sources, intern(path), OWNER_APPLICATION));
    }
    return code;
}
