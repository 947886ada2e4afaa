#include "inject/rule.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ompi_facts.h"
#include "inject/calls.h"
#include "inject/count_of.h"
#include "inject/suggest.h"

__attribute__((format(printf, 2, 3))) static bool refuse(char *message, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, MAX_RULE_MESSAGE, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_unknown(char *message, const char *what, struct suggestion *suggestion)
{
    return refuse(message, "unknown %s '%.60s'; %s", what, suggestion->typed,
                  suggestion_advice(suggestion));
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static bool read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    *number = 0;
    for (const char *digit = text; *digit; digit++) {
        if (!isdigit((unsigned char)*digit) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *digit - '0', number))
            return false;
    }
    return *text && *number >= least && *number <= most;
}

static bool copy_glob(char *glob, const char *value, char *message)
{
    if (snprintf(glob, MAX_GLOB, "%s", value) >= MAX_GLOB)
        return refuse(message, "a pattern may have at most %d characters", MAX_GLOB - 1);
    return true;
}

static bool parse_call(struct rule *rule, char *value, char *message)
{
    struct suggestion suggestion = {.typed = value};

    if (!copy_glob(rule->call, value, message))
        return false;
    for (const struct call_spec *spec = call_specs; spec < call_specs + CALL_COUNT; spec++) {
        if (call_can_be_failed(spec, rule->site) && glob_selects_call(value, spec))
            return true;
    }
    for (const struct call_spec *spec = call_specs; spec < call_specs + CALL_COUNT; spec++) {
        if (call_can_be_failed(spec, rule->site))
            suggestion_consider(&suggestion, spec->name);
    }
    return refuse(message, "no call that can be failed matches '%.60s'; did you mean '%s'?", value,
                  suggestion.nearest);
}

static bool parse_caller(struct rule *rule, char *value, char *message)
{
    return copy_glob(rule->caller, value, message);
}

static bool parse_nth(struct rule *rule, char *value, char *message)
{
    uint64_t nth;

    if (!read_number(value, 1, INT32_MAX, &nth))
        return refuse(message, "bad nth '%.60s'; use a whole number from 1, such as nth=2", value);
    rule->nth = (uint32_t)nth;
    return true;
}

static bool parse_times(struct rule *rule, char *value, char *message)
{
    uint64_t times = RULE_TIMES_ALL;

    if (strcasecmp(value, "all") != 0 && !read_number(value, 1, INT32_MAX, &times))
        return refuse(message, "bad times '%.60s'; use a whole number from 1, or 'all'", value);
    rule->times = (uint32_t)times;
    return true;
}

static bool parse_ranks(struct rule *rule, char *value, char *message)
{
    if (strcasecmp(value, "all") == 0)
        return true;
    for (char *range; (range = strsep(&value, "+"));) {
        char *first_text = trim(strsep(&range, "-"));
        uint64_t first;
        uint64_t last;
        if (!read_number(first_text, 0, INT32_MAX, &first) ||
            !read_number(range ? trim(range) : first_text, first, INT32_MAX, &last))
            return refuse(message, "bad ranks; use world ranks such as 0, 2-5 or 0+3");
        if (rule->range_count == MAX_RANK_RANGES)
            return refuse(message, "ranks may have at most %d ranges", MAX_RANK_RANGES);
        rule->ranges[rule->range_count++] = (struct rank_range){(uint32_t)first, (uint32_t)last};
    }
    return true;
}

/* This avoids strtod, because the job may have set a locale with a decimal comma. */
static bool parse_prob(struct rule *rule, char *value, char *message)
{
    const char *whole = strsep(&value, ".");
    uint64_t units = 0;
    uint64_t fraction = 0;
    bool readable = (!*whole || read_number(whole, 0, 1, &units)) &&
                    (!value || read_number(value, 0, UINT64_MAX, &fraction));

    rule->probability = (double)fraction;
    for (; value && *value; value++)
        rule->probability /= 10;
    rule->probability += (double)units;
    if (!readable || rule->probability <= 0 || rule->probability > 1)
        return refuse(message, "bad prob; use a number above 0 and up to 1, such as prob=0.25");
    if (rule->times == 0)
        rule->times = RULE_TIMES_ALL;
    return true;
}

static bool parse_seed(struct rule *rule, char *value, char *message)
{
    if (!read_number(value, 0, UINT64_MAX, &rule->seed))
        return refuse(message, "bad seed '%.60s'; use a whole number, such as seed=7", value);
    return true;
}

static bool parse_stack(struct rule *rule, char *value, char *message)
{
    uint64_t hash;

    if (!read_number(value, 1, UINT32_MAX, &hash))
        return refuse(message, "bad stack '%.60s'; copy it from a report's replay", value);
    rule->stack = (uint32_t)hash;
    return true;
}

static char *after_prefix(char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static bool parse_error(struct rule *rule, char *value, char *message)
{
    bool negative = *value == '-';
    uint64_t code;

    rule->has_own_error = true;
    if (read_number(value + negative, 1, INT_MAX, &code)) {
        rule->error = negative ? -(int)code : (int)code;
        return true;
    }
    char *name = after_prefix(
        after_prefix(after_prefix(after_prefix(value, "OMPI_"), "OPAL_"), "MPI_"), "ERR_");
    for (char *gap = name; (gap = strpbrk(gap, " -"));)
        *gap = '_';
    struct suggestion suggestion = {.typed = name};
    for (int error = -(int)COUNT_OF(ompi_error_names); error <= OMPI_MPI_ERR_REVOKED; error++) {
        if (rule_error_name(error) && strcasecmp(name, rule_error_name(error)) == 0) {
            rule->error = error;
            return true;
        }
    }
    for (int error = OMPI_MPI_ERR_REVOKED; error >= -(int)COUNT_OF(ompi_error_names); error--) {
        if (rule_error_name(error))
            suggestion_consider(&suggestion, rule_error_name(error));
    }
    return refuse_unknown(message, "error", &suggestion);
}

static const struct {
    const char *name;
    bool (*parse)(struct rule *rule, char *value, char *message);
} keys[] = {
    {"call", parse_call},   {"caller", parse_caller}, {"nth", parse_nth},
    {"times", parse_times}, {"ranks", parse_ranks},   {"prob", parse_prob},
    {"seed", parse_seed},   {"error", parse_error},   {"stack", parse_stack},
};

static bool parse_setting(struct rule *rule, char *setting, unsigned *seen, char *message)
{
    struct suggestion suggestion = {.typed = trim(strsep(&setting, "="))};

    for (size_t index = 0; index < COUNT_OF(keys); index++) {
        const char *name = keys[index].name;
        if (strcasecmp(suggestion.typed, name) != 0)
            continue;
        if (!setting || !*trim(setting))
            return refuse(message, "'%s' needs a value, as in %s=VALUE", name, name);
        if (*seen & 1U << index)
            return refuse(message, "'%s' is given twice; keep one", name);
        *seen |= 1U << index;
        return keys[index].parse(rule, trim(setting), message);
    }
    if (!setting && isdigit((unsigned char)*suggestion.typed))
        return refuse(message, "stray '%.60s'; join ranks with '+', as in ranks=0+3",
                      suggestion.typed);
    for (size_t index = 0; index < COUNT_OF(keys); index++)
        suggestion_consider(&suggestion, keys[index].name);
    return refuse_unknown(message, "key", &suggestion);
}

static bool parse_rule(struct rule *rule, char *text, char *message)
{
    struct suggestion suggestion = {.typed = trim(strsep(&text, ":"))};
    unsigned seen = 0;

    *rule = (struct rule){.site = site_from_name(suggestion.typed),
                          .nth = 1,
                          .probability = 1,
                          .error = OMPI_OUT_OF_RESOURCE};
    if (rule->site == SITE_COUNT) {
        for (enum site site = 0; site < SITE_COUNT; site++)
            suggestion_consider(&suggestion, site_specs[site].name);
        return refuse_unknown(message, "site", &suggestion);
    }
    for (char *setting; (setting = strsep(&text, ","));) {
        if (*trim(setting) && !parse_setting(rule, setting, &seen, message))
            return false;
    }
    if (rule->times == 0)
        rule->times = 1;
    return true;
}

bool rules_parse(struct rule_set *set, const char *text)
{
    char copy[MAX_RULE_TEXT];
    char *rest = copy;

    set->count = 0;
    set->message[0] = '\0';
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
        return refuse(set->message, "rules may have at most %d characters", MAX_RULE_TEXT - 1);
    for (char *one; (one = strsep(&rest, ";"));) {
        if (!*trim(one))
            continue;
        if (set->count == MAX_RULES)
            return refuse(set->message, "a job may have at most %d rules", MAX_RULES);
        if (!parse_rule(&set->rules[set->count], one, set->message))
            return false;
        set->count++;
    }
    return true;
}

const char *rule_key_name(unsigned index)
{
    return index < COUNT_OF(keys) ? keys[index].name : NULL;
}

const char *rule_error_name(int error)
{
    if (error == OMPI_MPI_ERR_PROC_FAILED || error == OMPI_MPI_ERR_REVOKED)
        return error == OMPI_MPI_ERR_REVOKED ? "revoked" : "proc_failed";
    return error < 0 && error >= -(int)COUNT_OF(ompi_error_names) ? ompi_error_names[-1 - error]
                                                                  : NULL;
}
