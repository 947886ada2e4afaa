#include "src/readers/source_files.h"

#include <glib/gstdio.h>

#include "common/ompi_facts.h"
#include "reports/model/frames.h"
#include "reports/model/line_evidence.h"
#include "src/readers/line_table.h"
#include "src/readers/templates.h"

enum {
    CONTEXT_LINES = 3,
    LONGEST_LINE = 300,
    MAX_SOURCE_BYTES = 16 << 20,
};

struct Sources {
    const char *root;
    bool is_root_given;
    GHashTable *lines; /* a list of strings, by path; empty if the file cannot be read */
};

struct source_file {
    const char *shown;
    const char *path;
};

Sources *sources_new(const char *root)
{
    g_autofree char *current_folder = g_get_current_dir();
    Sources sources = {root ?: intern(current_folder), root != NULL,
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};

    return g_memdup(&sources, sizeof sources);
}

void sources_free(Sources *sources)
{
    g_hash_table_unref(sources->lines);
    g_free(sources);
}

bool has_source_suffix(const char *path)
{
    return g_regex_match_simple("\\.([ch](c|h|pp|xx|\\+\\+)?|cuh?|hip|in[cl]|[it]pp|tcc|f(or|pp|tn|"
                                "77|9[05]|0[38])?|pyx?|rs|c\\.in)$",
                                path, G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A stored report may come from anyone, and must not make us quote any other kind of file. */
static bool is_source_file(const char *path)
{
    GStatBuf status;

    return has_source_suffix(path) && g_stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size <= MAX_SOURCE_BYTES;
}

static const char *under_root(const Sources *sources, const char *relative)
{
    g_autofree char *path = g_build_filename(sources->root, relative, NULL);

    return intern(path);
}

static struct source_file locate(const Sources *sources, const char *file, enum owner owner)
{
    const char *in_open_mpi = owner == OWNER_MPI ? ompi_repository_path(file) : NULL;
    size_t root_length = g_str_equal(sources->root, "/") ? 0 : strlen(sources->root);
    bool is_under_root = g_str_has_prefix(file, sources->root) && file[root_length] == '/';

    /* The current folder is only a guess at the root, and may be far above Open MPI's tree. */
    if (is_under_root && (sources->is_root_given || !in_open_mpi))
        return (struct source_file){text_of(file + root_length + 1), file};
    /* The build was made elsewhere, so the longest end of its path that exists here is taken. */
    for (const char *end = file; *end && sources->is_root_given; end = strchrnul(end, '/')) {
        end += strspn(end, "/");
        if (is_source_file(under_root(sources, end)))
            return (struct source_file){text_of(end), under_root(sources, end)};
    }
    if (!in_open_mpi)
        return (struct source_file){file, file};
    return (struct source_file){text_of(in_open_mpi),
                                is_source_file(file) ? file : under_root(sources, in_open_mpi)};
}

static const GPtrArray *lines_of(const Sources *sources, const char *path)
{
    GPtrArray *lines = g_hash_table_lookup(sources->lines, path);
    g_autofree char *content = NULL;

    if (!lines) {
        bool is_read = is_source_file(path) && g_file_get_contents(path, &content, NULL, NULL);
        const char *text = is_read ? content : "";
        g_autofree char **parts =
            g_strsplit(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text, "\n", -1);
        lines = g_ptr_array_new_with_free_func(g_free);
        for (char **part = parts; *part; part++)
            g_ptr_array_add(lines, *part);
        if (lines->len > 0 && !*parts[lines->len - 1])
            g_ptr_array_set_size(lines, (gint)lines->len - 1); /* what follows the last newline */
        g_hash_table_insert(sources->lines, (char *)path, lines);
    }
    return lines;
}

const GPtrArray *sources_lines(const Sources *sources, const char *file, enum owner owner)
{
    return lines_of(sources, locate(sources, editable_file(file), owner).path);
}

static void add_line_text(const Sources *sources, const Frame *frame, enum owner owner)
{
    if (frame && frame->file && !frame->text)
        frame_take_evidence((Frame *)frame, sources_lines(sources, frame->file, owner));
}

/* Any frame of the program's may turn out to be in the code under test. */
static void add_line_texts(const Sources *sources, const GPtrArray *stack, enum owner owner)
{
    EACH (const Frame *, frame, stack) {
        if (owner == OWNER_MPI ? index_frame == 0
                               : frame->origin == ORIGIN_PROGRAM || frame->origin == ORIGIN_LIBRARY)
            add_line_text(sources, frame, owner);
    }
}

void sources_add_line_texts(const Sources *sources, const Report *result)
{
    const GPtrArray *lists[] = {result->findings, result->warnings};

    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        EACH (const Finding *, finding, lists[list]) {
            if (finding->owner == OWNER_MPI)
                add_line_text(sources, first_exported_frame(finding->stack), OWNER_MPI);
            else
                add_line_texts(sources, finding->stack, OWNER_APPLICATION);
            EACH (const Blame *, blame, finding->blames)
                add_line_texts(sources, blame->stack, finding->owner);
        }
    }
    EACH (const Report *, part, result->parts)
        sources_add_line_texts(sources, part);
}

static const char *file_in_build(const Frame *frame, const char *name, const Frame *earlier)
{
    bool is_other_program = frame->origin == ORIGIN_PROGRAM && earlier->origin == ORIGIN_PROGRAM &&
                            !g_str_equal(base_name(frame->module), base_name(earlier->module));

    if (frame->file && g_str_equal(base_name(frame->file), name))
        return frame->file;
    if ((frame->is_script || is_other_program) && frame->file) {
        g_autofree char *folder = g_path_get_dirname(frame->file);
        return text_printf("%s/%s", folder, name);
    }
    return frame->module && frame->line ? module_source_named(frame->module, name) : NULL;
}

const GPtrArray *sources_find_in_build(const Finding *finding, const char *name,
                                       const Frame *earlier, void *sources)
{
    EACH (const Frame *, frame, finding->stack) {
        const char *file = frame->origin == ORIGIN_PROGRAM || frame->origin == ORIGIN_LIBRARY
                               ? file_in_build(frame, name, earlier)
                               : NULL;
        const GPtrArray *lines = file ? sources_lines(sources, file, OWNER_APPLICATION) : NULL;
        if (!lines || lines->len == 0)
            continue;
        /* The file may have been edited since the run. */
        Frame today = *frame;
        today.text = NULL;
        frame_take_evidence(&today, lines);
        return file != frame->file || !frame->text || today.text == frame->text ? lines : NULL;
    }
    return NULL;
}

static const char *line_text(const char *raw)
{
    g_autoptr(GString) line = g_string_new_len(raw, (gssize)strnlen(raw, LONGEST_LINE));

    replace_text(line, "\t", "    ", 0);
    return text_of(g_strchomp(line->str));
}

static bool is_near(const SourceLine *line, const char *file, gint64 number)
{
    return line->file == file && ABS(line->line - number) <= CONTEXT_LINES;
}

static void add_excerpt(Defect *defect, const GPtrArray *lines)
{
    gint64 first = MIN(defect->place.line, lines->len + CONTEXT_LINES + 1);
    gint64 last = first;

    EACH (const SourceLine *, line, defect->way_out) {
        first = MIN(first, line->line);
        last = MAX(last, line->line);
    }
    for (gint64 number = MAX(first, CONTEXT_LINES + 1) - CONTEXT_LINES;
         number <= lines->len && number - CONTEXT_LINES <= last; number++) {
        bool is_shown = is_near(&defect->place, defect->place.file, number);
        EACH (const SourceLine *, line, defect->way_out)
            is_shown |= is_near(line, defect->place.file, number);
        if (!is_shown)
            continue;
        const char *text = line_text(g_ptr_array_index(lines, number - 1));
        *(SourceLine *)entity_append_new(defect->excerpt, &source_line_schema) =
            (SourceLine){.file = defect->place.file, .line = number, .text = text};
        EACH (SourceLine *, line, defect->way_out) {
            if (line->file == defect->place.file && line->line == number)
                line->text = text;
        }
    }
}

/* The line stays in the generated file if that or the template cannot be read. */
static void move_to_template(const Sources *sources, SourceLine *line)
{
    const char *template = line->file ? template_of(line->file) : NULL;
    gint64 number = template
                        ? line_in_template(sources_lines(sources, line->file, OWNER_MPI),
                                           line->line, sources_lines(sources, template, OWNER_MPI))
                        : 0;

    if (number) {
        line->file = template;
        line->line = number;
    }
}

/* Returns the path at which the file may be read, or NULL if the line has no file. */
static const char *make_relative(const Sources *sources, SourceLine *line, enum owner owner)
{
    move_to_template(sources, line);
    struct source_file file =
        line->file ? locate(sources, editable_file(line->file), owner) : (struct source_file){0};

    line->file = file.shown;
    return file.path;
}

static void add_source(const Sources *sources, Defect *defect, bool with_text)
{
    const char *path = make_relative(sources, &defect->place, defect->owner);

    EACH (SourceLine *, line, defect->way_out)
        make_relative(sources, line, defect->owner);
    EACH (SourceLine *, line, defect->other_causes)
        make_relative(sources, line, defect->owner);
    if (path && with_text)
        add_excerpt(defect, lines_of(sources, path));
}

static void keep_stored_source(Defect *defect, const Defect *stored)
{
    defect->place = stored->place;
    g_ptr_array_set_size(defect->way_out, 0);
    g_ptr_array_set_size(defect->excerpt, 0);
    entity_append_all(defect->way_out, stored->way_out);
    entity_append_all(defect->excerpt, stored->excerpt);
}

void sources_add_excerpts(const Sources *sources, Report *report, const GPtrArray *stored_defects)
{
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);

    EACH (Defect *, defect, stored_defects)
        g_hash_table_insert(stored, (char *)defect->id, defect);
    EACH (Defect *, defect, report->defects) {
        const Defect *earlier =
            sources->is_root_given ? NULL : g_hash_table_lookup(stored, defect->id);
        /* --under-test can move a stored defect to another place. */
        if (earlier && (earlier->place.line != defect->place.line ||
                        earlier->place.function != defect->place.function))
            earlier = NULL;
        add_source(sources, defect, !earlier);
        if (earlier)
            keep_stored_source(defect, earlier);
    }
    /* The files have changed since the baseline, so their text would be that of other lines. */
    EACH (Defect *, defect, report->gone_defects)
        add_source(sources, defect, false);
}
