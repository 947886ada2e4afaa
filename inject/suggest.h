/* "Did you mean": finds the known word nearest to a mistyped one. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *nearest; /* NULL until a word has been considered */
    size_t distance;
    char known[320]; /* those considered, as far as they fit */
    char advice[340];
};

void suggestion_consider(struct suggestion *suggestion, const char *known);

/* Returns advice that names the nearest word, or lists all of them if none is near. */
const char *suggestion_advice(struct suggestion *suggestion);
