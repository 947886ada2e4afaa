#include "src/readers/templates.h"

#include "common/ompi_facts.h"
#include "reports/support/text.h"

const char *template_of(const char *file)
{
    if (!g_str_has_suffix(file, "_generated.c"))
        return NULL;
    g_auto(GStrv) parts = g_regex_split_simple(OMPI_GENERATED_BINDING, file, 0, 0);
    return parts[0] && parts[1] ? text_printf("%s" OMPI_TEMPLATE_SUFFIX, parts[1]) : NULL;
}

static bool are_equal(const GPtrArray *first, gint64 in_first, const GPtrArray *second,
                      gint64 in_second)
{
    if (MIN(in_first, in_second) < 0 || in_first >= first->len || in_second >= second->len)
        return false;
    g_autofree char *one = g_strstrip(g_strdup(first->pdata[in_first]));
    g_autofree char *other = g_strstrip(g_strdup(second->pdata[in_second]));
    return g_str_equal(one, other);
}

/* The body is copied line for line, except for a few placeholders. So the right line is the one
 * that has the most equal lines at the same distances. */
gint64 line_in_template(const GPtrArray *generated, gint64 line, const GPtrArray *template)
{
    enum {
        REACH = 12,
        FEWEST_EQUAL = 4,
    };
    gint64 best = 0;
    int best_score = FEWEST_EQUAL - 1;

    for (gint64 candidate = 0; candidate < template->len; candidate++) {
        int score = 0;
        for (int distance = -REACH; distance <= REACH; distance++)
            score += are_equal(generated, line - 1 + distance, template, candidate + distance) *
                     (distance ? 1 : REACH);
        if (score > best_score) {
            best_score = score;
            best = candidate + 1;
        }
    }
    return best;
}
