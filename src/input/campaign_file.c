#include "src/input/campaign_file.h"

#include "inject/variables.h"
#include "src/input/input_file.h"
#include "src/input/rule_lists.h"

static const char *const own_keys[] = {"format", "mode", "command", "env", "rules", "matrix"};
static const char *const mode_names[] = {"run", "sweep", "audit", "rules", NULL};

static bool read_command(Campaign *campaign, const YamlFile *file, const yaml_node_t *node,
                         GError **error)
{
    enum {
        MOST_BYTES = 1 << 20
    };
    g_autoptr(GPtrArray) items = yaml_items(file, node);
    g_auto(GStrv) words = NULL;
    size_t size = 0;

    EACH (const yaml_node_t *, item, items) {
        const char *text = yaml_text(file, item, error);
        if (!text)
            return false;
        if ((size += strlen(text)) > MOST_BYTES)
            return yaml_refuse(file, item, error, "the command is longer than 1 MiB");
        if (item != node)
            g_ptr_array_add(campaign->command, (char *)intern(text));
        else if (!g_shell_parse_argv(text, NULL, &words, error))
            return yaml_locate_error(file, node, error);
    }
    if (words)
        texts_add_all(campaign->command, (const char *const *)words);
    return true;
}

static bool read_environment(Campaign *campaign, const YamlFile *file, const yaml_node_t *node,
                             GError **error)
{
    g_autoptr(GPtrArray) entries = yaml_entries(file, node, NULL, error);

    if (!entries)
        return false;
    EACH (const struct yaml_entry *, entry, entries) {
        const char *value = yaml_text(file, entry->value, error);
        if (!value)
            return false;
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", entry->key, G_REGEX_DOLLAR_ENDONLY,
                                  0))
            return yaml_refuse(file, entry->key_node, error,
                               "'%.60s' is not a variable's name; write NAME: value", entry->key);
        if (g_str_equal(entry->key, variable_name(VARIABLE_INJECT)) ||
            g_str_equal(entry->key, variable_name(VARIABLE_OUT)))
            return yaml_refuse(file, entry->key_node, error,
                               "commfault sets %s itself; use 'rules' or 'output'", entry->key);
        g_ptr_array_add(campaign->environment, (char *)text_printf("%s=%s", entry->key, value));
    }
    return true;
}

/* A YAML list is joined with commas, which is the form that the flag takes. Each item is first
 * applied alone, so that a mistake is reported at its own line. */
static bool read_setting(Campaign *campaign, const YamlFile *file, const struct yaml_entry *entry,
                         GError **error)
{
    enum {
        MOST_BYTES = 1 << 16
    };
    const struct setting *setting = setting_named(entry->key);
    bool takes_list = g_strv_contains(
        (const char *[]){"np", "sites", "calls", "trigger", "under-test", NULL}, entry->key);
    g_autoptr(GPtrArray) items = yaml_items(file, entry->value);
    g_autoptr(GString) joined = g_string_new(NULL);

    if (items->len == 0)
        return yaml_refuse(file, entry->key_node, error, "'%s' needs a value", entry->key);
    if (!takes_list && !yaml_text(file, entry->value, error))
        return false;
    EACH (const yaml_node_t *, item, items) {
        const char *text = yaml_text(file, item, error);
        if (!text)
            return false;
        if (!setting->apply(campaign, setting, text, error))
            return yaml_locate_error(file, item, error);
        g_string_append_printf(joined, "%s%s", index_item ? "," : "", text);
        if (joined->len > MOST_BYTES)
            return yaml_refuse(file, item, error, "'%s' is longer than 64 KiB", entry->key);
    }
    return setting->apply(campaign, setting, joined->str, error) ||
           yaml_locate_error(file, entry->value, error);
}

static bool read_mode(Campaign *campaign, const YamlFile *file, const yaml_node_t *node,
                      GError **error)
{
    const char *text = yaml_text(file, node, error);
    int mode = text ? choose_word("mode", text, mode_names, error) : -1;

    campaign->mode = (enum mode)MAX(mode, 0);
    return mode >= 0 || (text && yaml_locate_error(file, node, error));
}

static bool read_entry(Campaign *campaign, const YamlFile *file, const struct yaml_entry *entry,
                       GError **error)
{
    if (g_str_equal(entry->key, "format"))
        return yaml_check_format(file, entry->value, error);
    if (g_str_equal(entry->key, "mode"))
        return read_mode(campaign, file, entry->value, error);
    if (g_str_equal(entry->key, "command"))
        return read_command(campaign, file, entry->value, error);
    if (g_str_equal(entry->key, "env"))
        return read_environment(campaign, file, entry->value, error);
    if (g_str_equal(entry->key, "rules"))
        return read_rule_list(file, entry->value, campaign->rules, error);
    if (g_str_equal(entry->key, "matrix"))
        return read_rule_matrix(file, entry->value, campaign->matrix_rules, error);
    return read_setting(campaign, file, entry, error);
}

static bool suits_mode(const char *key, enum mode mode)
{
    if (g_str_equal(key, "command"))
        return mode != MODE_AUDIT;
    if (g_str_equal(key, "rules"))
        return mode == MODE_RUN || mode == MODE_RULES;
    if (g_str_equal(key, "matrix"))
        return mode == MODE_RULES;
    if (g_str_equal(key, "np"))
        return mode != MODE_RUN;
    return g_str_equal(key, "format") || !setting_named(key) ||
           setting_named(key)->modes & 1U << mode;
}

static bool check_whole(const Campaign *campaign, const YamlFile *file, const GPtrArray *entries,
                        GError **error)
{
    guint64 rule_count = campaign->rules->len + campaign->matrix_rules->len;
    bool has_mark = false;

    EACH (const char *, word, campaign->command)
        has_mark |= strstr(word, RANK_COUNT_MARK) != NULL;
    EACH (const struct yaml_entry *, entry, entries) {
        if (!suits_mode(entry->key, campaign->mode))
            return yaml_refuse(file, entry->key_node, error,
                               "'%s' has no meaning in mode '%s'; remove it, or change 'mode'",
                               entry->key, mode_names[campaign->mode]);
        if (g_str_equal(entry->key, "np") && campaign->command->len > 0 && !has_mark)
            return yaml_refuse(
                file, entry->key_node, error,
                "the command does not use 'np'; write it like 'mpirun -n " RANK_COUNT_MARK
                " ./app'");
        if (g_str_equal(entry->key, "command") && has_mark && campaign->rank_counts->len == 0)
            return yaml_refuse(file, entry->value, error,
                               "the command has " RANK_COUNT_MARK
                               "; add the rank counts, such as 'np: [2, 4]'");
    }
    if (campaign->mode != MODE_AUDIT && campaign->command->len == 0)
        return yaml_refuse(file, yaml_root(file), error,
                           "'command' is missing; add one such as 'command: mpirun -n 4 ./app'");
    if (campaign->mode == MODE_RULES && rule_count == 0)
        return yaml_refuse(file, yaml_root(file), error,
                           "there is nothing to fail; add 'rules', 'matrix' or 'mode: sweep'");
    if (rule_count * MAX(campaign->rank_counts->len, 1) > MAX_SCENARIOS)
        return yaml_refuse(file, yaml_root(file), error,
                           "more than %d scenarios; split the campaign", MAX_SCENARIOS);
    return true;
}

bool campaign_read(Campaign *campaign, const YamlFile *file, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();

    for (size_t index = 0; index < G_N_ELEMENTS(own_keys); index++)
        g_ptr_array_add(keys, (char *)own_keys[index]);
    for (const struct setting *setting = settings; setting->name; setting++) {
        if (!g_str_equal(setting->name, "inject"))
            g_ptr_array_add(keys, (char *)setting->name);
    }
    g_ptr_array_add(keys, NULL);
    g_autoptr(GPtrArray) entries =
        yaml_entries(file, yaml_root(file), (const char *const *)keys->pdata, error);
    if (!entries)
        return false;
    EACH (const struct yaml_entry *, entry, entries) {
        if (!read_entry(campaign, file, entry, error))
            return false;
    }
    return check_whole(campaign, file, entries, error);
}
