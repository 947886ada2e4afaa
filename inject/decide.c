#include "inject/decide.h"

bool rule_covers_rank(const struct rule *rule, uint32_t rank)
{
    for (unsigned index = 0; index < rule->range_count; index++) {
        if (rank >= rule->ranges[index].first && rank <= rule->ranges[index].last)
            return true;
    }
    return rule->range_count == 0;
}

static bool matches(const struct rule *rule, const struct site_visit *site_visit)
{
    return rule->site == site_visit->site && rule_covers_rank(rule, site_visit->rank) &&
           glob_selects_call(rule->call, site_visit->call) &&
           (!*rule->caller || site_visit->has_caller(rule->caller)) &&
           (!rule->stack || site_visit->stack_hash() == rule->stack);
}

/* Returns a number in [0, 1). It is a hash and not the output of a random number generator, so that
 * ranks draw the same number for one creation even if they have made different calls before. */
static double draw(const struct rule *rule, uint64_t identity)
{
    return (double)(mix_bits(mix_bits(mix_bits(rule->seed) + rule->site) + identity) >> 11) *
           0x1p-53;
}

bool rule_fires(const struct rule *rule, struct rule_progress *progress,
                const struct site_visit *site_visit)
{
    if (!matches(rule, site_visit) || ++progress->matches < rule->nth)
        return false;
    if (rule_is_spent(rule, progress))
        return false;
    if (draw(rule, site_visit->creation ? site_visit->creation : progress->matches) >=
        rule->probability)
        return false;
    progress->firings++;
    return true;
}
