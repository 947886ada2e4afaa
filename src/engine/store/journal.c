#include "src/engine/store/journal.h"

#include <errno.h>
#include <unistd.h>

#include "src/engine/store/campaign_identity.h"
#include "src/engine/store/output_folder.h"
#include "src/input/input_file.h"

enum {
    JOURNAL_FORMAT = 1
};

#define MAX_JOURNAL_BYTES ((gsize)2047 << 20)

static Journal *journal_new(const char *folder)
{
    Journal *journal = g_new(Journal, 1);

    *journal = (Journal){.folder = folder,
                         .plan = entity_list_new(),
                         .results = g_hash_table_new_full(NULL, NULL, NULL, entity_unref),
                         .durations = g_hash_table_new(NULL, NULL),
                         .histories = g_hash_table_new_full(NULL, NULL, NULL, entity_unref),
                         .files = g_hash_table_new(NULL, NULL),
                         .changed_lines = entity_list_new(),
                         .seen_files = g_ptr_array_new(),
                         .file = -1};
    return journal;
}

void journal_free(Journal *journal)
{
    report_filters_clear(&journal->filters);
    g_ptr_array_unref(journal->plan);
    g_hash_table_unref(journal->results);
    g_hash_table_unref(journal->durations);
    g_hash_table_unref(journal->histories);
    g_hash_table_unref(journal->files);
    g_ptr_array_unref(journal->changed_lines);
    g_ptr_array_unref(journal->seen_files);
    g_clear_error(&journal->write_error);
    if (journal->file >= 0)
        close(journal->file);
    g_free(journal);
}

const char *history_key(const Finding *finding)
{
    return text_printf("%s\n%s", finding->dedup_key ?: "",
                       finding->scenarios->len ? (const char *)finding->scenarios->pdata[0] : "");
}

bool scenario_is_in_shard(const Scenario *scenario, guint shard, guint shard_count)
{
    return !scenario->fault_free_run ||
           g_ascii_strtoull(short_hash(scenario->follows ?: scenario->id), NULL, 16) %
                   shard_count ==
               shard - 1;
}

static bool read_entities(GPtrArray *list, const struct schema *schema, const json_t *array,
                          GError **error)
{
    size_t index;
    const json_t *item;

    g_ptr_array_set_size(list, 0);
    json_array_foreach (array, index, item) {
        void *entity = entity_from_json(schema, item, error);
        if (!entity)
            return false;
        g_ptr_array_add(list, entity);
    }
    return true;
}

static bool read_filters(ReportFilters *filters, const json_t *line, GError **error)
{
    const json_t *baseline = json_object_get(line, "baseline");

    report_filters_clear(filters);
    filters->suppressions = entity_list_new();
    filters->owner = text_of(json_string_value(json_object_get(line, "owner")));
    filters->fails_on_warnings = json_is_true(json_object_get(line, "fails_on_warnings"));
    filters->triggers = (guint)json_integer_value(json_object_get(line, "triggers"));
    filters->own_code =
        (struct own_code){text_of(json_string_value(json_object_get(line, "under_test"))),
                          text_of(json_string_value(json_object_get(line, "source_root")))};
    filters->baseline_file = text_of(json_string_value(json_object_get(line, "baseline_file")));
    if (filters->owner && !g_strv_contains(owner_names, filters->owner))
        return refuse_input(error, "'owner' has a bad value");
    return read_entities(filters->suppressions, &suppression_schema,
                         json_object_get(line, "suppressions"), error) &&
           (!baseline || (filters->baseline = report_from_json(baseline, error)));
}

static bool read_start(Journal *journal, json_t *line, GError **error)
{
    const char *campaign;
    int format;
    int shard;
    int count;
    json_t *suppressions;

    if (json_integer_value(json_object_get(line, "journal")) > JOURNAL_FORMAT)
        return refuse_input(error, "it has a newer format; upgrade commfault");
    if (json_unpack(line, "{si ss s[ii] so}", "journal", &format, "campaign", &campaign, "shard",
                    &shard, &count, "suppressions", &suppressions) != 0 ||
        shard < 1 || shard > count || count > MAX_SCENARIOS)
        return refuse_input(error, "this is not the start of a journal");
    journal->campaign = text_of(campaign);
    journal->programs = text_of(json_string_value(json_object_get(line, "programs")));
    journal->release = text_of(json_string_value(json_object_get(line, "release")));
    journal->shard = (guint)shard;
    journal->shard_count = (guint)count;
    g_autoptr(json_t) filters = json_copy(line);
    json_object_del(filters, "campaign");
    json_object_del(filters, "programs");
    json_object_del(filters, "shard");
    json_object_del(filters, "source_root");
    g_autoptr(GString) text = g_string_new(NULL);
    append_json(text, filters, JSON_COMPACT);
    journal->filters_hash = short_hash(text->str);
    return read_filters(&journal->filters, line, error);
}

static bool read_plan(Journal *journal, const json_t *line, GError **error)
{
    journal->is_plan_complete = json_is_true(json_object_get(line, "complete"));
    if (!read_entities(journal->plan, &scenario_schema, json_object_get(line, "plan"), error))
        return false;
    EACH (const Scenario *, scenario, journal->plan) {
        if (!scenario->id)
            return refuse_input(error, "a scenario has no id");
    }
    return true;
}

static void keep_result(Journal *journal, const Report *result, guint milliseconds)
{
    char *id = (char *)result_scenario(result)->id;

    g_hash_table_insert(journal->results, id, entity_ref(result));
    g_hash_table_insert(journal->durations, id, GUINT_TO_POINTER(milliseconds));
}

static bool read_result(Journal *journal, const json_t *line, GError **error)
{
    g_autoptr(Report) result = report_from_json(json_object_get(line, "result"), error);

    if (!result)
        return false;
    if (result->scenarios->len != 1)
        return refuse_input(error, "a result must have one scenario");
    journal->release = journal->release ?: result->version;
    keep_result(journal, result, (guint)json_integer_value(json_object_get(line, "ms")));
    return true;
}

static bool read_files(const Journal *journal, json_t *files)
{
    const char *path;
    const json_t *stamp;

    json_object_foreach (files, path, stamp)
        g_hash_table_insert(journal->files, (char *)text_of(path),
                            (char *)text_of(json_string_value(stamp)));
    return true;
}

static bool read_coverage(Journal *journal, const json_t *line, GError **error)
{
    size_t index;
    const json_t *file;

    journal->has_diff = true;
    journal->coverage_note = text_of(json_string_value(json_object_get(line, "note")));
    json_array_foreach (json_object_get(line, "seen_files"), index, file)
        texts_add_once(journal->seen_files, text_of(json_string_value(file)));
    return read_entities(journal->changed_lines, &changed_line_schema,
                         json_object_get(line, "changed_lines"), error);
}

static bool read_line(Journal *journal, const char *text, size_t length, GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) line = json_loadb(text, length, 0, &problem);

    if (!line)
        return refuse_input(error, "%s", problem.text);
    if (!journal->campaign || json_object_get(line, "journal"))
        return read_start(journal, line, error);
    if (json_object_get(line, "plan"))
        return read_plan(journal, line, error);
    if (json_object_get(line, "files"))
        return read_files(journal, json_object_get(line, "files"));
    if (json_object_get(line, "changed_lines"))
        return read_coverage(journal, line, error);
    if (!json_object_get(line, "history"))
        return read_result(journal, line, error);
    Finding *finding = entity_from_json(&finding_schema, json_object_get(line, "history"), error);
    if (finding)
        g_hash_table_insert(journal->histories, (char *)history_key(finding), finding);
    return finding != NULL;
}

/* Returns the size up to and including the last newline. Anything after it is a line that was cut
 * off when the writer was killed. */
static gsize whole_lines(GBytes *bytes)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    const char *last = size ? memrchr(data, '\n', size) : NULL;

    return last ? (gsize)(last - data) + 1 : 0;
}

Journal *journal_parse(const char *folder, GBytes *bytes, GError **error)
{
    g_autoptr(Journal) journal = journal_new(folder);
    const char *data = g_bytes_get_data(bytes, NULL);

    for (gsize at = 0, size = whole_lines(bytes), number = 1; at < size; number++) {
        gsize length = (gsize)((const char *)memchr(data + at, '\n', size - at) - data) - at;
        if (!read_line(journal, data + at, length, error)) {
            g_prefix_error(error, "%s/" JOURNAL_NAME ":%zu: ", folder, number);
            return NULL;
        }
        at += length + 1;
    }
    return g_steal_pointer(&journal);
}

static GBytes *read_bytes(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, JOURNAL_NAME, NULL);

    return read_input_file(path, MAX_JOURNAL_BYTES, error);
}

Journal *journal_read(const char *folder, GError **error)
{
    g_autoptr(GBytes) bytes = read_bytes(folder, error);

    return bytes ? journal_parse(folder, bytes, error) : NULL;
}

static void append(Journal *journal, json_t *owned_line)
{
    g_autoptr(json_t) line = owned_line;
    g_autoptr(GString) text = g_string_new(NULL);

    append_json(text, line, JSON_COMPACT);
    for (gsize at = 0; at < text->len && !journal->write_error;) {
        ssize_t written = write(journal->file, text->str + at, text->len - at);
        if (written < 0)
            give_up(&journal->write_error, "cannot write to %s: %s", journal->folder,
                    g_strerror(errno));
        at += (gsize)written;
    }
}

static json_t *entities_to_json(const GPtrArray *entities)
{
    json_t *array = json_array();

    for (guint index = 0; entities && index < entities->len; index++)
        json_array_append_new(array, entity_to_json(g_ptr_array_index(entities, index)));
    return array;
}

static const char *changed_file(const Journal *journal)
{
    GHashTableIter files;

    g_hash_table_iter_init(&files, journal->files);
    for (void *path, *stamp; g_hash_table_iter_next(&files, &path, &stamp);) {
        if (file_stamp(path) != stamp)
            return path;
    }
    return NULL;
}

/* Reads the existing journal, and checks that it is from the same campaign and programs. `*kept`
 * receives the size of its complete lines. */
static Journal *resume(const Campaign *campaign, const char *identity, const char *programs,
                       gsize *kept, GError **error)
{
    g_autoptr(GBytes) bytes = read_bytes(campaign->output, error);
    g_autoptr(Journal) journal = bytes ? journal_parse(campaign->output, bytes, error) : NULL;

    if (!journal)
        return NULL;
    if (journal->campaign && journal->release != intern(COMMFAULT_VERSION)) {
        refuse_input(error,
                     "%s was begun by commfault %s, and this is " COMMFAULT_VERSION
                     "; resume it with that release, or leave out --resume",
                     campaign->output, journal->release ?: "0.1.0 or 0.2.0");
        return NULL;
    }
    if (journal->campaign && (journal->campaign != identity || journal->shard != campaign->shard ||
                              journal->shard_count != campaign->shard_count)) {
        refuse_input(error,
                     "%s has the results of a different campaign or shard; leave out --resume, or "
                     "choose another folder with -o",
                     campaign->output);
        return NULL;
    }
    const char *changed = changed_file(journal);
    if (changed || (journal->programs && journal->programs != programs)) {
        refuse_input(error, "%s has changed since the results in %s; leave out --resume",
                     changed ? changed : "the program or Open MPI", campaign->output);
        return NULL;
    }
    *kept = whole_lines(bytes);
    return g_steal_pointer(&journal);
}

Journal *journal_begin(Campaign *campaign, const char *identity, const char *programs,
                       const ReportFilters *filters, GError **error)
{
    int file = output_folder_lock(&campaign->output,
                                  !campaign->is_output_given && !campaign->resumes, error);
    gsize kept = 0;

    if (file < 0)
        return NULL;
    /* --break needs a finding, and takes it from the last run if that was of the same job. */
    Journal *journal = campaign->resumes || campaign->break_id
                           ? resume(campaign, identity, programs, &kept, error)
                           : NULL;
    if (!journal && !campaign->resumes) {
        g_clear_error(error);
        journal = journal_new(campaign->output);
    }
    if (!journal) {
        close(file);
        return NULL;
    }
    journal->file = file;
    if (ftruncate(file, (off_t)kept) != 0)
        refuse_input(&journal->write_error, "cannot write to %s: %s", campaign->output,
                     g_strerror(errno));
    if (kept == 0)
        output_folder_clear(campaign->output);
    journal->campaign = identity;
    journal->shard = campaign->shard;
    journal->shard_count = campaign->shard_count;
    append(journal,
           json_pack("{si ss ss* ss ss s[ii] so ss* si sb ss* ss* so*}", "journal", JOURNAL_FORMAT,
                     "release", COMMFAULT_VERSION, "baseline_file", text_of(filters->baseline_file),
                     "campaign", identity, "programs", programs, "shard", campaign->shard,
                     campaign->shard_count, "suppressions", entities_to_json(filters->suppressions),
                     "owner", filters->owner, "triggers", filters->triggers, "fails_on_warnings",
                     filters->fails_on_warnings, "under_test", text_of(filters->own_code.globs),
                     "source_root", text_of(filters->own_code.source_root), "baseline",
                     filters->baseline ? report_to_json(filters->baseline) : NULL));
    return journal;
}

void journal_add_plan(Journal *journal, const GPtrArray *scenarios, bool is_complete)
{
    if (journal->is_plan_complete && !is_complete)
        return;
    g_ptr_array_set_size(journal->plan, 0);
    entity_append_all(journal->plan, scenarios);
    journal->is_plan_complete = is_complete;
    append(journal,
           json_pack("{so sb}", "plan", entities_to_json(scenarios), "complete", is_complete));
}

void journal_add_result(Journal *journal, const Report *result, double seconds)
{
    guint milliseconds = (guint)MIN(seconds * 1000, G_MAXINT);

    keep_result(journal, result, milliseconds);
    append(journal, json_pack("{so si}", "result", report_to_json(result), "ms", milliseconds));
}

void journal_add_files(Journal *journal, const GPtrArray *paths)
{
    g_autoptr(json_t) files = json_object();

    EACH (const char *, path, paths) {
        const char *stamp = g_hash_table_contains(journal->files, path) ? NULL : file_stamp(path);
        if (stamp)
            json_object_set_new(files, path, json_string(stamp));
    }
    read_files(journal, files);
    if (json_object_size(files) > 0)
        append(journal, json_pack("{sO}", "files", files));
}

void journal_add_history(Journal *journal, const Finding *finding)
{
    g_hash_table_insert(journal->histories, (char *)history_key(finding), entity_ref(finding));
    append(journal, json_pack("{so}", "history", entity_to_json(finding)));
}

void journal_add_coverage(Journal *journal, const char *note)
{
    json_t *files = json_array();

    EACH (const char *, file, journal->seen_files)
        json_array_append_new(files, json_string(file));
    journal->has_diff = true;
    journal->coverage_note = note;
    append(journal,
           json_pack("{so so ss*}", "changed_lines", entities_to_json(journal->changed_lines),
                     "seen_files", files, "note", note));
}
