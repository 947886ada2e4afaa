#include "reports/compare/own_code.h"

#include "reports/model/frames.h"
#include "reports/model/identity.h"

/* Returns the path below the root, or NULL. */
static const char *below_root(const char *path, const char *root)
{
    size_t length = g_str_equal(root, "/") ? 0 : strlen(root);

    return path && g_str_has_prefix(path, root) && path[length] == '/' ? path + length + 1 : NULL;
}

/* A glob may give a whole path, any end of it, or one of its folders. */
static bool path_fits(const char *glob, const char *path)
{
    g_autofree char *anywhere = g_strconcat(*glob == '/' ? "" : "*/", glob, NULL);
    g_autofree char *inside = g_build_filename(anywhere, "*", NULL);
    g_autofree char *rooted = path ? g_build_filename("/", path, NULL) : NULL;

    return path &&
           (g_pattern_match_simple(anywhere, rooted) || g_pattern_match_simple(inside, rooted));
}

bool own_code_names(const Frame *frame, const struct own_code *own)
{
    g_auto(GStrv) globs = g_strsplit(own->globs ?: "", ",", -1);

    for (char **each = globs; *each; each++) {
        const char *glob = g_strstrip(*each) + (g_str_has_prefix(*each, "./") ? 2 : 0);
        /* A library's file name ends in a version that users do not type. */
        if (*glob && (path_fits(glob, frame->file) || path_fits(glob, frame->module) ||
                      path_fits(text_printf("%s.*", glob), frame->module)))
            return true;
    }
    return false;
}

static bool is_own_by_default(const Frame *frame, const struct own_code *own)
{
    if (frame->origin == ORIGIN_PROGRAM || frame_is_in_workload(frame))
        return true;
    return !frame->is_script && frame->line &&
           (below_root(frame->file, own->source_root) ||
            (own->file_names &&
             g_hash_table_contains(own->file_names, intern(base_name(frame->file)))));
}

/* The C++ library is compiled into the program, from headers. */
static bool is_runtime(const Frame *frame, const struct own_code *own)
{
    return (frame->is_runtime && !below_root(frame->file, own->source_root)) ||
           (frame->file && strstr(frame->file, "/include/c++/"));
}

bool own_code_is_on(const GPtrArray *stack, const struct own_code *own)
{
    EACH (const Frame *, frame, stack) {
        if (frame->origin != ORIGIN_MPI &&
            (own->globs ? own_code_names(frame, own) : is_own_by_default(frame, own)))
            return true;
    }
    return false;
}

static const Frame *innermost(const GPtrArray *stack, const struct own_code *own,
                              bool (*is_own)(const Frame *, const struct own_code *))
{
    EACH (const Frame *, frame, stack) {
        if ((frame->origin == ORIGIN_PROGRAM || frame->origin == ORIGIN_LIBRARY) &&
            !is_runtime(frame, own) && is_own(frame, own))
            return frame;
    }
    return NULL;
}

static bool is_any(__attribute__((unused)) const Frame *frame,
                   __attribute__((unused)) const struct own_code *own)
{
    return true;
}

/* The frames that the blame may move along. A forgotten handle may be forgotten anywhere on the
 * stack that got it. */
static GPtrArray *candidates(const Blame *blame, const Finding *finding)
{
    GPtrArray *stack = entity_list_new();

    if (blame->mistake == MISTAKE_NOT_FREED && blame->way_out->len == 0 &&
        blame->passed_over->len == 0) {
        entity_append_all(stack, finding->stack);
    } else {
        entity_append_all(stack, blame->passed_over);
        entity_append_all(stack, blame->stack);
    }
    return stack;
}

/* Returns whether the blame has moved. */
static bool place(Blame *blame, const Finding *finding, const struct own_code *own)
{
    g_autoptr(GPtrArray) stack = candidates(blame, finding);
    const Frame *frame = innermost(stack, own, own_code_names)
                             ?: innermost(stack, own, is_own_by_default) ?: innermost(stack, own, is_any);
    guint depth = index_in(stack, frame);

    /* No caller can make up for an error that it was never given. */
    if (!frame || stack->len - depth == blame->stack->len ||
        blame->mistake == MISTAKE_ERROR_IGNORED)
        return false;
    g_ptr_array_set_size(blame->passed_over, 0);
    g_ptr_array_set_size(blame->stack, 0);
    g_ptr_array_set_size(blame->way_out, 0);
    blame->variable = NULL;
    EACH (const Frame *, each, stack)
        g_ptr_array_add(index_each < depth ? blame->passed_over : blame->stack, entity_ref(each));
    blame->key = blame_key_of(blame, finding);
    return true;
}

/* Where only the call is known, the judge keeps the findings of different tests apart. */
static bool join_scopes(Blame *blame, const Finding *finding)
{
    const char *key = text_printf("%s\t%s", finding->former_fingerprint, finding->former_key);
    bool is_apart = finding->former_key && finding->former_fingerprint &&
                    blame->key == text_printf("%s\t%s", finding->fingerprint, finding->dedup_key);

    blame->key = is_apart ? key : blame->key;
    return is_apart;
}

void report_place_in_own_code(Report *report, const struct own_code *own)
{
    const GPtrArray *lists[] = {report->findings, report->suppressed, report->set_aside};
    bool has_moved = false;

    for (size_t list = 0; own->source_root && list < G_N_ELEMENTS(lists); list++) {
        EACH (const Finding *, finding, lists[list]) {
            EACH (Blame *, blame, finding->blames)
                has_moved |= finding->owner == OWNER_APPLICATION ? place(blame, finding, own)
                                                                 : join_scopes(blame, finding);
        }
    }
    if (!has_moved)
        return;
    EACH (Finding *, finding, report->findings)
        finding->former_defect = finding->former_defect ?: finding->defect;
    findings_assign_defects(report->findings);
    EACH (Finding *, finding, report->findings) {
        if (finding->former_defect == finding->defect)
            finding->former_defect = NULL;
    }
}

void baseline_place_like(Report *baseline, const Report *report, const struct own_code *own)
{
    g_autoptr(GHashTable) file_names = g_hash_table_new(NULL, NULL);
    struct own_code elsewhere = {own->globs, own->source_root ?: "/", file_names};

    EACH (const Finding *, finding, report->findings) {
        const Frame *frame = blamed_frame(finding);
        if (frame && frame->file)
            g_hash_table_add(file_names, (char *)intern(base_name(frame->file)));
    }
    report_place_in_own_code(baseline, &elsewhere);
}
