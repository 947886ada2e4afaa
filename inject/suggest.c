#include "inject/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = 64
};

static size_t edit_distance(const char *typed, const char *known)
{
    size_t typed_length = strnlen(typed, LONGEST_WORD);
    size_t row[LONGEST_WORD + 1] = {0};

    for (size_t column = 0; column <= typed_length; column++)
        row[column] = column;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= typed_length; column++) {
            size_t differs =
                tolower((unsigned char)typed[column - 1]) != tolower((unsigned char)*known);
            size_t above = row[column];
            row[column] = MIN(diagonal + differs, MIN(above, row[column - 1]) + 1);
            diagonal = above;
        }
    }
    return row[typed_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *known)
{
    size_t distance = edit_distance(suggestion->typed, known);
    size_t used = strlen(suggestion->known);

    snprintf(suggestion->known + used, sizeof suggestion->known - used, "%s%s", used ? ", " : "",
             known);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

const char *suggestion_advice(struct suggestion *suggestion)
{
    bool is_near = 2 * suggestion->distance <= strlen(suggestion->nearest);

    snprintf(suggestion->advice, sizeof suggestion->advice,
             is_near ? "did you mean '%s'?" : "use one of: %s",
             is_near ? suggestion->nearest : suggestion->known);
    return suggestion->advice;
}
