#include "src/engine/launch/launch_records.h"

#include <glib/gstdio.h>

#include "common/launch_record.h"

static void record_free(void *data)
{
    LaunchRecord *record = data;

    g_strfreev(record->environment);
    g_ptr_array_unref(record->words);
    g_free(record);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static GPtrArray *record_paths(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, LAUNCH_RECORD_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, by_text);
    return paths;
}

static LaunchRecord *read_record(const char *path)
{
    g_autofree char *data = NULL;
    gsize size;

    if (!g_file_get_contents(path, &data, &size, NULL))
        return NULL;
    LaunchRecord *record = g_new(LaunchRecord, 1);
    GPtrArray *environment = g_ptr_array_new();
    const char *at = data + strlen(data) + 1;
    for (; at < data + size && *at; at += strlen(at) + 1)
        g_ptr_array_add(environment, g_strdup(at));
    g_ptr_array_add(environment, NULL);
    *record = (LaunchRecord){g_ascii_strtoull(base_name(path), NULL, 16), intern(data),
                             (GStrv)g_ptr_array_free(environment, false), g_ptr_array_new()};
    for (at++; at < data + size; at += strlen(at) + 1)
        g_ptr_array_add(record->words, (char *)intern(at));
    return record;
}

GPtrArray *launch_records_in(const char *folder)
{
    g_autoptr(GPtrArray) paths = record_paths(folder);
    GPtrArray *records = g_ptr_array_new_with_free_func(record_free);

    EACH (const char *, path, paths) {
        LaunchRecord *record = read_record(path);
        if (record)
            g_ptr_array_add(records, record);
    }
    return records;
}

void launch_records_remove(const char *folder)
{
    g_autoptr(GPtrArray) paths = record_paths(folder);

    EACH (const char *, path, paths)
        g_unlink(path);
}

/* Replays are pasted into pull requests, so they leave out what looks like a secret. They also
 * leave out what shells and test drivers set for themselves. */
static bool belongs_in_replay(const char *assignment)
{
    return !g_regex_match_simple(
        "^(_|PWD|OLDPWD|SHLVL|MAKE\\w*|MFLAGS|CTEST_\\w*|MESON_\\w*|MALLOC_PERTURB_|PYTEST_\\w*|"
        "TEST_LOGS|DART_TEST_FROM_DART|DASHBOARD_TEST_FROM_CTEST|BASH_FUNC_[^=]*|"
        "[^=]*(TOKEN|SECRET|PASSW|KEY|CREDENTIAL|AUTH)[^=]*)=|://[^/]*@",
        assignment, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

GPtrArray *launch_record_command(const LaunchRecord *record, GStrv given)
{
    g_autofree char *own_folder = realpath(".", NULL);
    GPtrArray *command = g_ptr_array_new();

    if (g_strcmp0(own_folder, record->folder) != 0) {
        g_ptr_array_add(command, (char *)intern("-C"));
        g_ptr_array_add(command, (char *)record->folder);
    }
    for (char **assignment = record->environment; *assignment; assignment++) {
        if (!g_strv_contains((const char *const *)given, *assignment) &&
            belongs_in_replay(*assignment))
            g_ptr_array_add(command, (char *)intern(*assignment));
    }
    if (command->len > 0)
        g_ptr_array_insert(command, 0, (char *)intern("env"));
    g_ptr_array_extend(command, record->words, NULL, NULL);
    return command;
}
