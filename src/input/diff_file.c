#include "src/input/diff_file.h"

#include "src/input/input_file.h"

#define MAX_DIFF_BYTES ((gsize)64 << 20)

struct parser {
    GPtrArray *diff;
    const char *root;
    const char *old_path;
    struct changed_file *file; /* NULL in a file that the diff deletes */
    bool has_header;
    gint64 old_line;
    gint64 new_line;
    gint64 old_left; /* in the hunk */
    gint64 new_left;
    bool is_in_edit;
};

static bool exists_under(const char *root, const char *path)
{
    g_autofree char *full = g_build_filename(root, path, NULL);

    return g_file_test(full, G_FILE_TEST_EXISTS);
}

/* A name ends at a tab, before its time. Git puts one with unusual bytes in quotes. */
static const char *path_in(const char *header)
{
    g_autofree char *name = g_strchomp(g_strndup(header, strcspn(header, "\t")));

    if (*name == '"' && strlen(name) > 1 && g_str_has_suffix(name, "\"") &&
        !g_str_has_suffix(name, "\\\"")) {
        name[strlen(name) - 1] = '\0';
        g_autofree char *plain = g_strcompress(name + 1);
        return text_of(plain);
    }
    return g_str_equal(name, "/dev/null") ? NULL
                                          : text_of(name + (g_str_has_prefix(name, "./") ? 2 : 0));
}

static const char *without_folder(const char *path)
{
    return path && strchr(path, '/') ? text_of(strchr(path, '/') + 1) : path;
}

static void begin_file(struct parser *parser, const char *path)
{
    const char *old_path = parser->old_path;

    if (path && g_path_is_absolute(path) && g_str_has_prefix(path, parser->root)) {
        path = text_of(path + strlen(parser->root) + (path[strlen(parser->root)] == '/'));
    } else if (path && !exists_under(parser->root, path) &&
               (g_str_has_prefix(path, "b/") || exists_under(parser->root, without_folder(path)))) {
        path = without_folder(path);
        old_path = without_folder(old_path);
    }
    parser->file = path ? diff_add_file(parser->diff, old_path, path) : NULL;
    parser->has_header = true;
}

static gint64 read_number(const char *text, char **end)
{
    guint64 number = g_ascii_strtoull(text, end, 10);

    return (gint64)MIN(number, G_MAXINT32);
}

/* Reads "12,3" or "12". An empty range is given by the line before it, so only that
 * can start at 0. */
static const char *read_range(const char *text, gint64 *first, gint64 *count)
{
    char *end;

    *first = read_number(text, &end);
    if (end == text)
        return NULL;
    *count = *end == ',' ? read_number(end + 1, &end) : 1;
    *first += *count == 0;
    return *first > 0 ? end : NULL;
}

static bool begin_hunk(struct parser *parser, const char *line, GError **error)
{
    const char *rest = read_range(line + strlen("@@ -"), &parser->old_line, &parser->old_left);

    parser->is_in_edit = false;
    if (!rest || !g_str_has_prefix(rest, " +") ||
        !read_range(rest + 2, &parser->new_line, &parser->new_left))
        return refuse_input(error, "this is not the heading of a hunk, such as @@ -1,4 +1,5 @@");
    return parser->has_header ||
           refuse_input(error, "this hunk has no file; a line with +++ must come first");
}

static bool is_code(const char *text)
{
    text += strspn(text, " \t");
    return *text && !g_regex_match_simple("^(#|//|/\\*|\\*[ /]|\\*$)", text, G_REGEX_RAW, 0);
}

static void note_change(struct parser *parser, const char *line)
{
    GArray *edits = parser->file->edits;

    if (!parser->is_in_edit)
        g_array_append_val(edits, ((struct edit){parser->old_line, parser->new_line}));
    struct edit *edit = &g_array_index(edits, struct edit, edits->len - 1);
    edit->added += *line == '+';
    edit->deleted += *line == '-';
    edit->deletes_code |= *line == '-' && is_code(line + 1);
}

/* Editors strip the space that stands for an unchanged empty line. */
static bool read_hunk_line(struct parser *parser, const char *line, GError **error)
{
    bool is_change = *line == '+' || *line == '-';

    if (*line == '\\')
        return true;
    if ((!is_change && *line && *line != ' ') || (*line != '+' && parser->old_left-- == 0) ||
        (*line != '-' && parser->new_left-- == 0))
        return refuse_input(error, "this line does not fit the counts in the heading of its hunk");
    if (is_change && parser->file)
        note_change(parser, line);
    parser->is_in_edit = is_change;
    parser->old_line += *line != '+';
    parser->new_line += *line != '-';
    return true;
}

static bool read_line(struct parser *parser, const char *line, GError **error)
{
    if (parser->old_left > 0 || parser->new_left > 0)
        return read_hunk_line(parser, line, error);
    if (g_str_has_prefix(line, "@@ -"))
        return begin_hunk(parser, line, error);
    if (g_str_has_prefix(line, "@@@"))
        return refuse_input(error, "this is the diff of a merge; give one against a single parent");
    if (g_str_has_prefix(line, "--- "))
        parser->old_path = path_in(line + strlen("--- "));
    else if (g_str_has_prefix(line, "+++ "))
        begin_file(parser, path_in(line + strlen("+++ ")));
    parser->has_header |= g_str_has_prefix(line, "diff --git ");
    return true;
}

GPtrArray *diff_parse(const char *path, GBytes *bytes, const char *root, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = g_strndup(data ?: "", size);
    g_autoptr(GPtrArray) diff = diff_new();
    struct parser parser = {diff, root};
    char *rest = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
    bool is_text = strlen(text) == size;
    bool is_empty = !rest[strspn(rest, " \r\n")];
    guint number = 0;

    for (char *line; rest && *rest && (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        number++;
        if (!read_line(&parser, line, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return NULL;
        }
    }
    if (parser.old_left > 0 || parser.new_left > 0)
        refuse_input(error, "%s:%u: the diff ends in the middle of a hunk", path, number);
    else if (!is_text || (!parser.has_header && !is_empty))
        refuse_input(
            error,
            "%s:1: this is not a unified diff in plain text; make one with git diff --no-color",
            path);
    else
        return g_steal_pointer(&diff);
    return NULL;
}

GPtrArray *diff_file_load(const char *path, const char *root, GError **error)
{
    g_autoptr(GBytes) bytes = read_input_file(path, MAX_DIFF_BYTES, error);

    return bytes ? diff_parse(path, bytes, root, error) : NULL;
}
