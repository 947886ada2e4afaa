#include "reports/model/identity.h"

#include "common/ledger_format.h"
#include "inject/revision.h"
#include "reports/model/frames.h"

/* Appends the name up to its first dot. That drops the suffixes, such as .part.0, that compilers
 * give to their copies of a function, and that vary between builds. */
static void append_stem(GString *key, const char *name)
{
    g_string_append_c(key, '|');
    if (name)
        g_string_append_len(key, name, (gssize)strcspn(name, "."));
}

static void append_caller(GString *fingerprint, GString *place, const Frame *frame)
{
    if (!frame)
        return;
    append_stem(fingerprint, frame->function);
    if (frame->origin == ORIGIN_LIBRARY)
        append_stem(fingerprint, base_name(frame->module));
    if (frame->line)
        g_string_append_printf(place, "|%s:%010" G_GINT64_FORMAT, base_name(frame->file),
                               frame->line);
    else
        g_string_append_printf(place, "|%s+%010" G_GINT64_MODIFIER "x", base_name(frame->module),
                               frame->offset);
}

/* Appends Open MPI's innermost exported function. Other functions have names only with debug
 * information, and the fingerprint must not depend on that. */
static void append_mpi_function(GString *fingerprint, const GPtrArray *stack)
{
    const Frame *frame = first_exported_frame(stack);

    if (frame)
        append_stem(fingerprint, frame->function);
}

/* Functions of different programs may have the same name. A static library that many programs link
 * is told from their own code by its source file. */
static const char *unit_of(const Frame *frame)
{
    const char *file = frame->line ? base_name(frame->file) : NULL;

    return text_of(file && !g_str_has_prefix(file, "main.") ? file : base_name(frame->module));
}

/* In Python, a helper that makes the object is shared by many tests, and each has to free it. So
 * the callers count as well. */
static void append_script(GString *fingerprint, GString *place, const GPtrArray *stack)
{
    const Frame *innermost = first_script_frame(stack);

    EACH (const Frame *, frame, stack) {
        if (frame == innermost || (frame->is_script && frame->origin == ORIGIN_PROGRAM)) {
            append_caller(fingerprint, place, frame);
            append_stem(fingerprint, base_name(frame->file));
        }
    }
}

/* Appends what tells findings of one kind and call apart. `script` is the innermost Python frame if
 * those are to count, and `program` the frame that stands for the program otherwise. */
static void append_origin(GString *fingerprint, GString *place, Finding *finding,
                          const Frame *program, const Frame *script)
{
    const Frame *caller = first_frame_outside_mpi(finding->stack);

    if (finding->owner == OWNER_APPLICATION && script) {
        append_script(fingerprint, place, finding->stack);
        append_caller(fingerprint, place, caller);
    } else if (finding->owner == OWNER_APPLICATION) {
        append_caller(fingerprint, place, program);
        append_caller(fingerprint, place, caller == program ? NULL : caller);
        finding->unit = program && caller == program ? unit_of(program) : NULL;
        if (finding->unit)
            g_string_append_printf(place, "|%s", finding->unit);
    } else if (finding->kind != KIND_HANG && finding->kind != KIND_SWALLOWED_ERROR &&
               finding->kind != KIND_OVER_RELEASE && finding->kind != KIND_REF_LEAK) {
        /* The kinds excluded above have a stack that shows where the problem was noticed. That
         * varies from run to run, so it cannot be part of the fingerprint. */
        append_mpi_function(fingerprint, finding->stack);
    }
}

static void make_key(Finding *finding, const char *stem, const Frame *program, const Frame *script,
                     const char *scope)
{
    g_autoptr(GString) fingerprint = g_string_new(stem);
    g_autoptr(GString) place = g_string_new(NULL);

    append_origin(fingerprint, place, finding, program, script);
    if (scope)
        g_string_append_printf(fingerprint, "|in %s", scope);
    finding->fingerprint = short_hash(fingerprint->str);
    finding->id = finding->dedup_key = text_printf("%s%s", finding->fingerprint, place->str);
}

/* Any library between the program and the one that called MPI may be the code under test, in which
 * each line is a place of its own. */
static void add_middle_libraries(Finding *finding)
{
    const Frame *callee = first_frame_outside_mpi(finding->stack);

    for (guint index = index_in(finding->stack, callee) + 1;
         callee && callee->origin == ORIGIN_LIBRARY && index < finding->stack->len; index++) {
        const Frame *frame = frame_at(finding->stack, index);
        if (frame->origin == ORIGIN_LIBRARY && frame->module != callee->module && frame->line &&
            !frame->is_script && !frame->is_runtime) {
            if (!finding->former_key) {
                finding->former_key = finding->dedup_key;
                finding->former_fingerprint = finding->fingerprint;
            }
            finding->id = finding->dedup_key =
                text_printf("%s|%s", finding->dedup_key, frame_place(frame));
        }
        callee = frame;
    }
}

void finding_identify(Finding *finding, const char *discriminator, bool spans_calls)
{
    const Frame *caller = first_frame_outside_mpi(finding->stack);
    const Frame *program = first_program_frame(finding->stack);
    const Frame *script = first_script_frame(finding->stack);
    g_autoptr(GString) stem = g_string_new(kind_names[finding->kind]);
    bool is_audit = caller && frame_is_in_workload(caller);

    append_stem(stem, finding->class);
    append_stem(stem, owner_names[finding->owner]);
    append_stem(stem, spans_calls ? NULL : finding->call);
    append_stem(stem, discriminator);
    make_key(finding, stem->str, script ? script->native_program : program, NULL, NULL);
    if (finding->scope || (script && finding->owner == OWNER_APPLICATION)) {
        finding->former_key = finding->dedup_key;
        finding->former_fingerprint = finding->fingerprint;
        make_key(finding, stem->str, program, script, finding->scope);
    }
    if (finding->owner == OWNER_APPLICATION)
        add_middle_libraries(finding);
    finding->location = program && !is_audit ? frame_place(program) : NULL;
    if (finding->owner == OWNER_APPLICATION && caller && caller != program)
        finding->library = text_of(base_name(caller->module));
}

/* What a later revision finds comes last, so that it takes no stored id from another finding. */
static int compare_revisions(const Finding *first, const Finding *second)
{
    gint64 later = MAX(first->revision, FIRST_REVISION) - MAX(second->revision, FIRST_REVISION);

    return (later > 0) - (later < 0);
}

static const char *oldest_key(const Finding *finding)
{
    return finding->former_key ? finding->former_key : finding->dedup_key;
}

static int in_order_of_former_ids(const void *left, const void *right)
{
    const Finding *first = *(Finding *const *)left;
    const Finding *second = *(Finding *const *)right;
    int order = compare_revisions(first, second);

    return order ? order : g_strcmp0(oldest_key(first), oldest_key(second));
}

static int in_order_of_ids(const void *left, const void *right)
{
    const Finding *first = *(Finding *const *)left;
    const Finding *second = *(Finding *const *)right;
    int order = compare_revisions(first, second);

    return order ? order : g_strcmp0(first->dedup_key, second->dedup_key);
}

/* Findings with the same key are numbered in the order in which they ask for an id. */
static const char *next_id(GHashTable *counts, const char *key)
{
    guint twin = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));

    g_hash_table_insert(counts, (char *)key, GUINT_TO_POINTER(twin + 1));
    return twin ? short_hash(text_printf("%s/%u", key, twin)) : key;
}

void findings_assign_ids(GPtrArray *findings)
{
    g_autoptr(GPtrArray) sorted = entity_list_new();
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) former_ids = g_hash_table_new(NULL, NULL);

    entity_append_all(sorted, findings);
    g_ptr_array_sort(sorted, in_order_of_former_ids);
    EACH (Finding *, finding, sorted) {
        const char *oldest =
            finding->former_fingerprint ? finding->former_fingerprint : finding->fingerprint;
        if (!oldest)
            continue;
        const char *known = g_hash_table_lookup(former_ids, oldest_key(finding));
        finding->id = known ? known : next_id(counts, oldest);
        g_hash_table_insert(former_ids, (char *)oldest_key(finding), (char *)finding->id);
    }
    g_ptr_array_sort(sorted, in_order_of_ids);
    EACH (Finding *, finding, sorted) {
        if (!finding->fingerprint || (!finding->unit && !finding->former_key))
            continue;
        finding->former_id = finding->id;
        finding->id = next_id(counts, short_hash(text_printf("%s|%s", finding->fingerprint,
                                                             finding->unit ? finding->unit : "")));
    }
}

static const Finding *root_cause(const Finding *finding, GHashTable *by_id)
{
    enum {
        LONGEST_CHAIN = 8 /* a stored report may have a circle */
    };

    for (int link = 0; link < LONGEST_CHAIN && g_hash_table_contains(by_id, finding->caused_by);
         link++)
        finding = g_hash_table_lookup(by_id, finding->caused_by);
    return finding;
}

/* One edit mends all the ways out of one function of Open MPI. A program's function may lose many
 * objects, each for a reason of its own, so there the line counts too. */
const char *blame_key_of(const Blame *blame, const Finding *finding)
{
    const Frame *frame = frame_at(blame->stack, 0);
    const char *name = first_function_name(blame->stack);
    const char *detail = frame ? frame_function_key(frame) : "";

    if (!frame || blame->mistake == MISTAKE_UNKNOWN)
        return text_printf("%s\t%s", finding->fingerprint, finding->dedup_key);
    if (finding->owner == OWNER_APPLICATION)
        detail = text_printf("%s %010" G_GINT64_FORMAT, detail,
                             frame->line ? frame->line : frame->offset);
    if (finding->unit)
        name = text_printf("%s %s", name ? name : "", finding->unit);
    /* A function that ignores an error returns success or hangs, as its peers happen to go on. And
     * it takes one clean-up to free all the small objects that it loses. */
    enum mistake mistake = blame->mistake == MISTAKE_HANG && finding->owner == OWNER_MPI
                               ? MISTAKE_ERROR_DROPPED
                               : blame->mistake;
    bool has_own_edit =
        finding->owner == OWNER_APPLICATION || class_is_counted(class_from_name(finding->class));
    return text_printf("%s %s %s %s\t%s", owner_names[finding->owner], mistake_names[mistake],
                       has_own_edit && finding->class ? finding->class : "", name ? name : "",
                       detail);
}

static const char *blame_key(const Finding *finding)
{
    return ((const Blame *)g_ptr_array_index(finding->blames, 0))->key;
}

static int by_blame_key(const void *left, const void *right)
{
    return g_strcmp0(blame_key(*(Finding *const *)left), blame_key(*(Finding *const *)right));
}

/* A key has a part that survives rebuilds, a tab, and a part that does not. Keys that share the
 * first part are numbered in the order of the second, as findings are. */
static GHashTable *ids_by_blame_key(GPtrArray *blamed)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    const char *previous = NULL;
    guint twin = 0;

    g_ptr_array_sort(blamed, by_blame_key);
    EACH (const Finding *, finding, blamed) {
        const char *key = blame_key(finding);
        if (g_hash_table_contains(ids, key))
            continue;
        const char *lasting =
            text_printf("%.*s", key ? (int)strcspn(key, "\t") : 0, key ? key : "");
        twin = lasting == previous ? twin + 1 : 0;
        previous = lasting;
        g_hash_table_insert(ids, (char *)key,
                            (char *)short_hash(text_printf("%s/%u", lasting, twin)));
    }
    return ids;
}

void findings_assign_defects(GPtrArray *findings)
{
    g_autoptr(GHashTable) by_id = findings_by_id(findings);
    g_autoptr(GPtrArray) blamed = g_ptr_array_new();

    EACH (Finding *, finding, findings) {
        if (finding->blames->len > 0 && root_cause(finding, by_id) == finding)
            g_ptr_array_add(blamed, finding);
    }
    g_autoptr(GHashTable) ids = ids_by_blame_key(blamed);
    EACH (Finding *, finding, findings) {
        const Finding *root = root_cause(finding, by_id);
        const char *id = root->blames->len > 0 ? g_hash_table_lookup(ids, blame_key(root)) : NULL;
        finding->defect = id ? id : root->id;
    }
}

const char *birth_key(const char *class, enum owner owner, const GPtrArray *stack)
{
    g_autoptr(GString) key = g_string_new(text_printf("%s %s", class ?: "", owner_names[owner]));
    guint first = owner == OWNER_APPLICATION ? index_in(stack, first_frame_outside_mpi(stack)) : 0;

    for (guint index = first, depth = shown_depth(stack); index < depth; index++)
        g_string_append_printf(key, " %s+%" G_GINT64_FORMAT,
                               base_name(frame_at(stack, index)->module),
                               frame_at(stack, index)->offset);
    return short_hash(key->str);
}
