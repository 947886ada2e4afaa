/* "Did you mean": finds the known word nearest to a mistyped one. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *nearest; /* NULL until a word has been considered */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *known);
