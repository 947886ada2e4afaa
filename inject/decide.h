/* Decides whether a rule fires at a visit of a site. No other code makes that decision. */
#pragma once

#include "inject/calls.h"
#include "inject/rule.h"

/* One visit of a site. */
struct site_visit {
    enum site site;
    const struct call_spec *call;
    uint32_t rank;
    uint64_t creation; /* equal on all ranks of the call; 0 for a step that is local */
    bool (*has_caller)(const char *glob);
    uint32_t (*stack_hash)(void);
};

struct rule_progress {
    uint64_t matches;
    uint64_t firings;
};

bool rule_covers_rank(const struct rule *rule, uint32_t rank);

/* Whether the rule has fired as often as it may. */
static inline bool rule_is_spent(const struct rule *rule, const struct rule_progress *progress)
{
    return rule->times != RULE_TIMES_ALL && progress->firings >= rule->times;
}

/* Counts the visit if the rule matches it, and returns whether the site is to fail this time. */
bool rule_fires(const struct rule *rule, struct rule_progress *progress,
                const struct site_visit *site_visit);

static inline uint64_t mix_bits(uint64_t value)
{
    value = (value + 0x9e3779b97f4a7c15U) * 0xd6e8feb86659fd93U;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93U;
    return value ^ value >> 32;
}

static inline uint64_t mix_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = mix_bits(hash + (unsigned char)*text);
    return hash;
}
