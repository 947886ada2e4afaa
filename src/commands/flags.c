#include "src/commands/flags.h"

void flags_free(Flags *flags)
{
    g_ptr_array_unref(flags->given);
    g_strfreev(flags->operands);
    g_free(flags);
}

static gboolean note_flag(const char *name, const char *value, void *data, GError **error)
{
    Flags *flags = data;

    (void)error;
    g_ptr_array_add(flags->given, (void *)setting_named(name + strspn(name, "-")));
    g_ptr_array_add(flags->given, (char *)intern(value ? value : "true"));
    return true;
}

static GOptionContext *context_for(const struct command *command, Flags *flags)
{
    /* A campaign file chooses its own mode, which is not known yet. Accept the flags of all of its
     * modes here; flags_apply rejects those that do not fit. */
    unsigned modes = command->mode == MODE_RULES
                         ? 1 << MODE_RULES | 1 << MODE_SWEEP | 1 << MODE_AUDIT
                         : 1U << command->mode;
    GOptionContext *context = g_option_context_new(command->operands);
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, flags, NULL);

    for (const struct setting *setting = settings; setting->name && command->run != command_sites;
         setting++) {
        GOptionEntry entries[] = {
            {setting->name, setting->letter,
             setting->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
             G_OPTION_ARG_CALLBACK, note_flag, setting->help, setting->argument},
            {0}};
        if (setting->modes & modes)
            g_option_group_add_entries(group, entries);
    }
    g_option_context_set_main_group(context, group);
    g_option_context_set_summary(context, command->summary);
    /* Stop at the first word of the launch command, since later flags belong to that command. */
    g_option_context_set_strict_posix(context,
                                      command->mode == MODE_RUN || command->mode == MODE_SWEEP);
    return context;
}

/* Splits -j4 into -j 4. GLib accepts only the second form, but users know the first from make. */
static GStrv with_values_detached(char **argv)
{
    GPtrArray *words = g_ptr_array_new();
    bool is_past_flags = false;

    for (; *argv; argv++) {
        is_past_flags |= g_str_equal(*argv, "--");
        bool has_value =
            !is_past_flags && g_str_has_prefix(*argv, "-j") && g_ascii_isdigit((*argv)[2]);
        if (has_value)
            g_ptr_array_add(words, g_strdup("-j"));
        g_ptr_array_add(words, g_strdup(*argv + (has_value ? strlen("-j") : 0)));
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

Flags *flags_parse(const struct command *command, char **argv, GError **error)
{
    g_autoptr(Flags) flags = g_new0(Flags, 1);
    g_autoptr(GOptionContext) context = context_for(command, flags);
    g_autoptr(GError) problem = NULL;
    g_auto(GStrv) rest = with_values_detached(argv);

    flags->given = g_ptr_array_new();
    g_set_prgname(text_printf("commfault %s", command->name));
    if (!g_option_context_parse_strv(context, &rest, &problem)) {
        refuse_input(error, "%s; see 'commfault %s --help'", problem->message, command->name);
        return NULL;
    }
    flags->operands = g_strdupv(rest + (g_strcmp0(rest[1], "--") == 0 ? 2 : 1));
    return g_steal_pointer(&flags);
}

bool flags_apply(const Flags *flags, Campaign *campaign, GError **error)
{
    for (guint index = 0; index < flags->given->len; index += 2) {
        const struct setting *setting = g_ptr_array_index(flags->given, index);
        bool has_own_ranks = g_str_equal(setting->name, "np") && campaign->rank_counts->len > 0;
        bool lacks_mark =
            g_str_equal(setting->name, "np") && campaign->command->len > 0 && !has_own_ranks;
        if (lacks_mark || (!(setting->modes & 1U << campaign->mode) && !has_own_ranks))
            return refuse_input(error, "--%s has no meaning for this campaign", setting->name);
        if (!setting->apply(campaign, setting, g_ptr_array_index(flags->given, index + 1), error)) {
            g_prefix_error(error, "--%s: ", setting->name);
            return false;
        }
    }
    return !campaign->render_options.repository == !campaign->render_options.commit ||
           refuse_input(error, "links need both the repository and the commit");
}

bool flags_refuse_operands(const Flags *flags, GError **error)
{
    return !flags->operands[0] ||
           refuse_input(error, "unexpected argument '%s'", flags->operands[0]);
}
