#include "src/readers/ledger_reader.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "common/ompi_facts.h"
#include "common/workload.h"
#include "inject/sites.h"
#include "reports/stored/older_ledgers.h"
#include "src/readers/script_frames.h"
#include "src/readers/symbolizer.h"

enum {
    MAX_CHAIN = 512,
    MAX_STACK_DEPTH = 111,
    MAX_RANKS = 1 << 24,
};

#define MAX_LEDGER_BYTES ((gint64)8 << 30)
#define MAX_OFFSET (((guint64)1 << 39) - 1)

const char *class_name(unsigned class)
{
    return intern(object_class_name(class));
}

bool ledger_peek(const char *path, struct ledger_header *header)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_ledger = file >= 0 && read(file, header, sizeof *header) == sizeof *header &&
                     memcmp(header->magic, LEDGER_MAGIC, sizeof header->magic) == 0;

    if (file >= 0)
        close(file);
    if (!is_ledger)
        *header = (struct ledger_header){0};
    return is_ledger;
}

struct ranked_path {
    guint64 job;
    gint32 rank;
    char *path;
};

static int by_job_and_rank(const void *left, const void *right)
{
    const struct ranked_path *first = left;
    const struct ranked_path *second = right;

    if (first->job != second->job)
        return first->job < second->job ? -1 : 1;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return strcmp(first->path, second->path);
}

GPtrArray *ledger_paths_in(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, LEDGER_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    ledger_paths_sort(paths);
    return paths;
}

void ledger_paths_sort(GPtrArray *paths)
{
    g_autofree struct ranked_path *ranked = g_new(struct ranked_path, paths->len + 1);
    struct ledger_header header;

    EACH (char *, path, paths) {
        ledger_peek(path, &header);
        ranked[index_path] = (struct ranked_path){header.job, header.rank, path};
    }
    qsort(ranked, paths->len, sizeof *ranked, by_job_and_rank);
    for (guint index = 0; index < paths->len; index++)
        g_ptr_array_index(paths, index) = ranked[index].path;
}

/* In a finalized ledger `progress` is one ahead only between a change and its checksum.
 * mpirun may kill a rank just then, if another has exited with an error. */
static bool was_killed_while_sealing(const struct ledger_header *header)
{
    return header->progress == header->sealed_progress + 1;
}

static bool is_intact(const struct ledger_header *header, const union ledger_record *records)
{
    if (header->state >= LEDGER_STATE_COUNT || header->size > MAX_RANKS || header->rank < -1 ||
        header->rank >= (gint64)header->size)
        return false;
    if (header->sealed_progress != header->progress || !header->progress)
        return header->state != LEDGER_FINALIZED || was_killed_while_sealing(header);
    if (header->state == LEDGER_FINALIZED &&
        (header->call_count || header->poll_count || header->test_count || header->polling_thread))
        return false;
    uint64_t sum = ledger_header_checksum(header);
    for (uint32_t slot = LEDGER_FIRST_SLOT; slot < header->slots; slot++)
        sum = ledger_checksum(sum, &records[slot]);
    return sum == header->checksum;
}

static const char *find_corruption(const void *data, gsize size)
{
    const struct ledger_header *header = data;

    if (size < sizeof *header || memcmp(header->magic, LEDGER_MAGIC, sizeof header->magic) != 0)
        return "it is not a commfault ledger, or was cut off at its start";
    if (header->format > LEDGER_FORMAT)
        return "it has a newer format; upgrade commfault";
    if (header->slots > size / sizeof(union ledger_record))
        return "it is truncated";
    return header->format == LEDGER_FORMAT && is_intact(header, data) ? NULL : "it is corrupt";
}

/* The judge looks through the records of one type for each finding, so each type gets a list. */
static void link_by_type(Ledger *ledger)
{
    ledger->next_of_type = g_new(uint32_t, ledger->header.slots);
    for (uint32_t slot = ledger->header.slots; slot-- > LEDGER_FIRST_SLOT;) {
        const struct ledger_event *event = &ledger->records[slot].event;
        bool has_site = event->type == RECORD_FAULT || event->type == RECORD_HIT;
        if (event->type >= RECORD_TYPE_COUNT ||
            event->kind >= (has_site ? SITE_COUNT : CLASS_COUNT))
            continue;
        ledger->next_of_type[slot] = ledger->first_of_type[event->type];
        ledger->first_of_type[event->type] = slot;
    }
}

static int by_serial(const void *left, const void *right)
{
    guint64 first = (*(const struct ledger_event *const *)left)->serial;
    guint64 second = (*(const struct ledger_event *const *)right)->serial;

    return (first > second) - (first < second);
}

Ledger *ledger_parse(GBytes *bytes, GError **error)
{
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    const char *corruption = find_corruption(data, size);

    if (corruption) {
        give_up(error, "%s", corruption);
        return NULL;
    }
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){*(const struct ledger_header *)data, g_bytes_ref(bytes), data,
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    older_ledger_complete(&ledger->header, ledger->records);
    link_by_type(ledger);
    EACH_EVENT (event, ledger, RECORD_MODULE) {
        const struct ledger_module *module = ledger_module(event);
        g_hash_table_insert(ledger->modules, GUINT_TO_POINTER(module->number), (void *)module);
    }
    ledger->scopes = g_ptr_array_new();
    EACH_EVENT (scope, ledger, RECORD_SCOPE)
        g_ptr_array_add(ledger->scopes, (void *)scope);
    g_ptr_array_sort(ledger->scopes, by_serial);
    return ledger;
}

Ledger *ledger_load(const char *path, GError **error)
{
    GStatBuf status;
    char *data = NULL;
    gsize size = 0;
    Ledger *ledger = NULL;

    if (g_stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > MAX_LEDGER_BYTES)) {
        give_up(error, "it is not a file of at most 8 GiB");
    } else if (g_file_get_contents(path, &data, &size, error)) {
        g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
        ledger = ledger_parse(bytes, error);
    }
    if (!ledger)
        g_prefix_error(error, "Cannot use the ledger %s: ", path);
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_bytes_unref(ledger->bytes);
    g_hash_table_unref(ledger->modules);
    g_hash_table_unref(ledger->stacks);
    g_ptr_array_unref(ledger->scopes);
    g_free(ledger->next_of_type);
    g_free(ledger);
}

const struct ledger_event *ledger_next(const Ledger *ledger, const struct ledger_event *previous,
                                       enum record_type type)
{
    uint32_t slot = previous ? ledger->next_of_type[ledger_slot(ledger, previous)]
                             : ledger->first_of_type[type];

    return slot ? &ledger->records[slot].event : NULL;
}

static const struct ledger_chain *chain_at(const Ledger *ledger, uint32_t slot,
                                           enum record_type type)
{
    return ledger_event(ledger, slot, type) ? &ledger->records[slot].chain : NULL;
}

static char *raw_text(const Ledger *ledger, uint32_t slot)
{
    const struct ledger_chain *chain = chain_at(ledger, slot, RECORD_TEXT);
    GString *text = g_string_new(NULL);

    for (int link = 0; chain && link < MAX_CHAIN; link++) {
        g_string_append_len(text, chain->text, MIN(chain->length, LEDGER_TEXT_PER_RECORD));
        chain = chain_at(ledger, chain->next, RECORD_TEXT);
    }
    return g_string_free(text, false);
}

const char *ledger_text(const Ledger *ledger, uint32_t slot)
{
    g_autofree char *text = raw_text(ledger, slot);

    return *text ? text_of(text) : NULL;
}

static Module *module_of(const Ledger *ledger, const struct ledger_module *module)
{
    static const enum origin origins[MODULE_ROLE_COUNT] = {
        ORIGIN_PROGRAM, ORIGIN_MPI, ORIGIN_BINDING, ORIGIN_SYSTEM, ORIGIN_LIBRARY};
    g_autofree char *path = raw_text(ledger, module->path);

    return module_get(path, module->build_id, MIN(module->build_id_length, sizeof module->build_id),
                      origins[module->role % MODULE_ROLE_COUNT]);
}

static const GPtrArray *frames_in(const Ledger *ledger, const struct ledger_module *module,
                                  guint64 address)
{
    return module_frames(module_of(ledger, module), address & MAX_OFFSET);
}

static const struct ledger_module *module_at_path(const Ledger *ledger, const char *module_path)
{
    GHashTableIter modules;

    g_hash_table_iter_init(&modules, ledger->modules);
    for (void *value; g_hash_table_iter_next(&modules, NULL, &value);) {
        const struct ledger_module *module = value;
        g_autofree char *path = raw_text(ledger, module->path);
        if (g_strcmp0(path, module_path) == 0)
            return module;
    }
    return NULL;
}

const GPtrArray *ledger_frames_in(const Ledger *ledger, const char *module_path, guint64 address)
{
    const struct ledger_module *module = module_at_path(ledger, module_path);

    return module ? frames_in(ledger, module, address - module->bias) : NULL;
}

enum result_type ledger_result_type(const Ledger *ledger, const Frame *frame)
{
    const struct ledger_module *module = module_at_path(ledger, frame->module);

    return module ? module_result_type(module_of(ledger, module), frame) : RESULT_UNKNOWN;
}

const char *ledger_variable(const Ledger *ledger, const Frame *frame,
                            const struct ledger_event *holding)
{
    const struct ledger_module *module = module_at_path(ledger, frame->module);
    struct storage storage = {holding->holding.register_number, holding->holding.offset,
                              holding->holding.frame_pointer};

    return module ? module_variable(module_of(ledger, module), frame, storage) : NULL;
}

/* Drops the innermost frames that belong to Open MPI's object system. Every object is made,
 * retained and destroyed by those same few functions, so they tell the reader nothing. */
static void drop_object_system_frames(GPtrArray *stack)
{
    while (stack->len > 1) {
        const Frame *frame = g_ptr_array_index(stack, 0);
        if (!ompi_is_object_system(frame->function))
            return;
        g_ptr_array_remove_index(stack, 0);
    }
}

/* Drops the outermost frames, which are the same in every stack: the C library's start-up code, and
 * the entry point that calls it. */
static void drop_start_up_frames(GPtrArray *stack)
{
    guint depth = stack->len;

    if (depth > 2 && ((const Frame *)g_ptr_array_index(stack, depth - 2))->origin == ORIGIN_SYSTEM)
        depth--;
    while (depth > 1 &&
           ((const Frame *)g_ptr_array_index(stack, depth - 1))->origin == ORIGIN_SYSTEM)
        depth--;
    g_ptr_array_set_size(stack, (gint)depth);
}

GPtrArray *ledger_addresses(const Ledger *ledger, uint32_t slot, guint most)
{
    GPtrArray *addresses = g_ptr_array_new();
    const struct ledger_chain *chain = chain_at(ledger, slot, RECORD_STACK);

    for (guint link = 0; chain && link <= most / LEDGER_FRAMES_PER_RECORD; link++) {
        for (int index = 0; index < MIN(chain->length, LEDGER_FRAMES_PER_RECORD); index++) {
            guint64 frame = chain->frames[index];
            const struct ledger_module *module = g_hash_table_lookup(
                ledger->modules, GUINT_TO_POINTER(frame >> LEDGER_MODULE_SHIFT));
            if (module)
                g_ptr_array_add(addresses, (void *)frames_in(ledger, module, frame));
        }
        chain = chain_at(ledger, chain->next, RECORD_STACK);
    }
    return addresses;
}

static void add_script_frames(const Ledger *ledger, uint32_t slot, GPtrArray *stack)
{
    const struct ledger_module *interpreter =
        g_hash_table_lookup(ledger->modules, GUINT_TO_POINTER(ledger->header.interpreter));
    const struct ledger_chain *chain = interpreter ? chain_at(ledger, slot, RECORD_STACK) : NULL;
    g_autoptr(GPtrArray) script = entity_list_new();

    for (guint link = 0; chain && link <= MAX_STACK_DEPTH / LEDGER_FRAMES_PER_RECORD; link++) {
        for (int index = 0; index < MIN(chain->length, LEDGER_FRAMES_PER_RECORD); index++) {
            guint64 frame = chain->frames[index];
            const struct ledger_event *line =
                ledger_event(ledger, (uint32_t)frame, RECORD_SCRIPT_FRAME);
            if (frame >> LEDGER_MODULE_SHIFT == LEDGER_SCRIPT_MODULE && line)
                g_ptr_array_add(script, script_frame_new(ledger_text(ledger, line->script.file),
                                                         ledger_text(ledger, line->script.function),
                                                         line->script.line));
        }
        chain = chain_at(ledger, chain->next, RECORD_STACK);
    }
    if (interpreter)
        stack_insert_script(stack, script, ledger_text(ledger, interpreter->path));
}

const GPtrArray *ledger_stack(const Ledger *ledger, uint32_t slot)
{
    GPtrArray *stack = g_hash_table_lookup(ledger->stacks, GUINT_TO_POINTER(slot));

    if (stack)
        return stack;
    g_autoptr(GPtrArray) addresses = ledger_addresses(ledger, slot, MAX_STACK_DEPTH);
    stack = entity_list_new();
    g_hash_table_insert(ledger->stacks, GUINT_TO_POINTER(slot), stack);
    EACH (const GPtrArray *, frames, addresses)
        entity_append_all(stack, frames);
    drop_object_system_frames(stack);
    drop_start_up_frames(stack);
    add_script_frames(ledger, slot, stack);
    return stack;
}

const char *ledger_scope_at(const Ledger *ledger, guint64 serial)
{
    guint begun = 0; /* how many scopes had begun by then */

    for (guint end = ledger->scopes->len; begun < end;) {
        guint middle = (begun + end) / 2;
        if (((const struct ledger_event *)ledger->scopes->pdata[middle])->serial <= serial)
            begun = middle + 1;
        else
            end = middle;
    }
    const struct ledger_event *scope = begun ? ledger->scopes->pdata[begun - 1] : NULL;
    return scope ? ledger_text(ledger, scope->scope.name) : NULL;
}

void ledger_read_command(const Ledger *ledger, GPtrArray *words)
{
    g_autofree char *text = raw_text(ledger, ledger->header.command);
    g_auto(GStrv) parts = g_strsplit(text, (const char[]){LEDGER_WORD_END, '\0'}, -1);

    /* What follows the last word's end is empty, or a word that was cut off. */
    for (char **part = parts; *part && part[1]; part++)
        g_ptr_array_add(words, (char *)text_of(*part));
}

const char *ledger_module_path(const Ledger *ledger, enum module_role role, const char *prefix)
{
    EACH_EVENT (event, ledger, RECORD_MODULE) {
        const struct ledger_module *module = ledger_module(event);
        const char *path = module->role == role ? ledger_text(ledger, module->path) : NULL;
        if (path && g_str_has_prefix(base_name(path), prefix))
            return path;
    }
    return NULL;
}

bool ledger_is_of_workload(const Ledger *ledger)
{
    return ledger_module_path(ledger, MODULE_LIBRARY, WORKLOAD_CASES_FILE) != NULL;
}
