/* Parses the rules that say which sites to fail: SITE[:KEY=VALUE,...], several joined by ';'.
 * Nothing here allocates, because the shim parses rules too, and must not use the job's heap. */
#pragma once

#include <stdint.h>

#include "inject/sites.h"

enum {
    MAX_RULES = 32,
    MAX_RULE_TEXT = 16384,
    MAX_GLOB = 256,
    MAX_RANK_RANGES = 256,
    MAX_RULE_MESSAGE = 512,
};

#define RULE_TIMES_ALL UINT32_MAX

struct rank_range {
    uint32_t first;
    uint32_t last;
};

struct rule {
    enum site site;
    char call[MAX_GLOB];   /* empty: any */
    char caller[MAX_GLOB]; /* empty: any */
    uint32_t stack;        /* a hash of the whole call stack, which holds for one build; 0: any */
    uint32_t nth;
    uint32_t times;
    double probability; /* 1 unless `prob` is given */
    uint64_t seed;
    int error;
    bool has_own_error;   /* and not the default */
    unsigned range_count; /* 0: all ranks */
    struct rank_range ranges[MAX_RANK_RANGES];
};

struct rule_set {
    unsigned count;
    struct rule rules[MAX_RULES];
    char message[MAX_RULE_MESSAGE]; /* why parsing failed, with a suggestion where one exists */
};

bool rules_parse(struct rule_set *set, const char *text);

/* Returns the name of the key with this index, or NULL after the last one. */
const char *rule_key_name(unsigned index);

/* Returns the name of one of Open MPI's error codes, or NULL for a code that has none. */
const char *rule_error_name(int error);
