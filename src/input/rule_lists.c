#include "src/input/rule_lists.h"

#include "inject/rule.h"
#include "src/input/campaign.h"

enum {
    MAX_KEYS = 16
};

/* Each value is checked alone, so that a mistake is reported at its own line. */
static GPtrArray *read_axis(const YamlFile *file, const struct yaml_entry *entry, GError **error)
{
    g_autoptr(GPtrArray) items = yaml_items(file, entry->value);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) checked = g_ptr_array_new();
    bool is_site = g_str_equal(entry->key, "site");

    EACH (const yaml_node_t *, item, items) {
        g_autofree char *text = g_strdup(yaml_text(file, item, error));
        if (!text)
            return NULL;
        if (strpbrk(g_strstrip(text), is_site ? ",;:" : ",;")) {
            yaml_refuse(file, item, error,
                        "'%.60s' is not one value; write a list as [a, b], and ranks as 0+3", text);
            return NULL;
        }
        char *part = is_site ? g_strdup(text) : g_strconcat(entry->key, "=", text, NULL);
        g_autofree char *probe = g_strconcat(is_site ? "" : "nextcid:", part, NULL);
        g_ptr_array_add(parts, part);
        if (!add_rule(checked, probe, error)) {
            yaml_locate_error(file, item, error);
            return NULL;
        }
    }
    if (parts->len > 0)
        return g_steal_pointer(&parts);
    yaml_refuse(file, entry->key_node, error, "'%s' needs a value", entry->key);
    return NULL;
}

static void add_combinations(const GPtrArray *axes, guint64 count, GPtrArray *rules)
{
    for (guint64 combination = 0; combination < count; combination++) {
        g_autoptr(GString) rule = g_string_new(NULL);
        guint64 span = count;
        EACH (const GPtrArray *, axis, axes) {
            span /= axis->len;
            if (index_axis > 0)
                g_string_append_c(rule, index_axis == 1 ? ':' : ',');
            g_string_append(rule, g_ptr_array_index(axis, combination / span % axis->len));
        }
        g_ptr_array_add(rules, (char *)intern(rule->str));
    }
}

bool read_rule_matrix(const YamlFile *file, const yaml_node_t *node, GPtrArray *rules,
                      GError **error)
{
    const char *keys[MAX_KEYS] = {"site"};
    g_autoptr(GPtrArray) axes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint64 count = 1;
    bool has_site = false;

    for (unsigned index = 0; rule_key_name(index); index++)
        keys[index + 1] = rule_key_name(index);
    g_autoptr(GPtrArray) entries = yaml_entries(file, node, keys, error);
    if (!entries)
        return false;
    EACH (const struct yaml_entry *, entry, entries) {
        GPtrArray *axis = read_axis(file, entry, error);
        if (!axis)
            return false;
        has_site |= entry->key == keys[0];
        g_ptr_array_insert(axes, entry->key == keys[0] ? 0 : -1, axis);
        count *= axis->len;
        if (rules->len + count > MAX_SCENARIOS)
            return yaml_refuse(file, entry->value, error,
                               "more than %d combinations; split the campaign", MAX_SCENARIOS);
    }
    if (!has_site)
        return yaml_refuse(file, node, error,
                           "'site' is missing; add one such as 'site: activate'");
    add_combinations(axes, count, rules);
    return true;
}

bool read_rule_list(const YamlFile *file, const yaml_node_t *node, GPtrArray *rules, GError **error)
{
    g_autoptr(GPtrArray) items = yaml_items(file, node);

    EACH (const yaml_node_t *, item, items) {
        if (item->type == YAML_MAPPING_NODE) {
            if (!read_rule_matrix(file, item, rules, error))
                return false;
            continue;
        }
        const char *text = yaml_text(file, item, error);
        if (!text)
            return false;
        if (!add_rule(rules, text, error))
            return yaml_locate_error(file, item, error);
    }
    return true;
}
