#include "src/engine/suites/test_names.h"

#include "inject/variables.h"

/* A driver may run a program by another path than it lists. */
static const char *key_of(const GPtrArray *words)
{
    g_autoptr(GString) key = g_string_new(NULL);

    EACH (const char *, word, words)
        g_string_append_printf(key, "%s\037", index_word ? word : base_name(word));
    return text_of(key->str);
}

/* Tests with the same command cannot be told apart, and get no name. */
static void add_tests(GHashTable *names, const json_t *tests, const char *command_field)
{
    size_t index;
    const json_t *test;

    json_array_foreach (tests, index, test) {
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        size_t position;
        const json_t *word;
        json_array_foreach (json_object_get(test, command_field), position, word)
            g_ptr_array_add(words, (char *)(json_is_string(word) ? json_string_value(word) : ""));
        const char *key = key_of(words);
        const char *name = text_of(json_string_value(json_object_get(test, "name")));
        g_hash_table_insert(names, (char *)key,
                            g_hash_table_contains(names, key) ? NULL : (char *)name);
    }
}

static const char *value_of(const GPtrArray *command, const char *flag)
{
    guint index;

    return g_ptr_array_find((GPtrArray *)command, intern(flag), &index) && index + 1 < command->len
               ? g_ptr_array_index(command, index + 1)
               : NULL;
}

/* The user's other flags stay out: some make CTest build the project or submit results. */
static void ask_ctest(GHashTable *names, const GPtrArray *command)
{
    const char *configuration = value_of(command, "-C");
    const char *argv[] = {command->pdata[0], "--show-only=json-v1", configuration ? "-C" : NULL,
                          configuration, NULL};
    g_autofree char *program = g_find_program_in_path(argv[0]);
    g_autofree char *output = NULL;

    argv[0] = program;
    if (!program ||
        !g_spawn_sync(value_of(command, "--test-dir"), (char **)argv, NULL,
                      G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL, NULL))
        return;
    g_autoptr(json_t) listing = json_loads(output, 0, NULL);
    add_tests(names, json_object_get(listing, "tests"), "command");
}

static void ask_meson(GHashTable *names, const GPtrArray *command)
{
    const char *folder = value_of(command, "-C");
    g_autofree char *path =
        g_build_filename(folder ? folder : ".", "meson-info", "intro-tests.json", NULL);
    g_autoptr(json_t) listing = json_load_file(path, 0, NULL);

    add_tests(names, listing, "cmd");
}

GHashTable *test_names_of(const GPtrArray *command)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    const char *program = base_name(command->pdata[0]);

    if (g_str_equal(program, "ctest"))
        ask_ctest(names, command);
    else if (g_str_equal(program, "meson"))
        ask_meson(names, command);
    return names;
}

/* NULL unless the variable was set for this launch, and not for the whole command. */
static const char *own_value(const LaunchRecord *record, const char *name)
{
    const char *value = g_environ_getenv(record->environment, name);

    return value && *value && g_strcmp0(value, g_getenv(name)) != 0 ? value : NULL;
}

const char *test_name_of(const LaunchRecord *record, GHashTable *names)
{
    const char *given = own_value(record, variable_name(VARIABLE_NAME));
    /* It is set to "NODE_ID (call)" for a test that launches a job. */
    const char *of_pytest = own_value(record, "PYTEST_CURRENT_TEST");
    const char *phase = of_pytest ? strrchr(of_pytest, ' ') : NULL;

    if (given)
        return text_of(given);
    return phase ? text_printf("%.*s", (int)(phase - of_pytest), of_pytest)
                 : g_hash_table_lookup(names, key_of(record->words));
}
