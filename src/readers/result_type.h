/* What a function returns, as far as that tells whether its result may stand for an error. */
#pragma once

enum result_type {
    RESULT_UNKNOWN, /* there is no debug information */
    RESULT_INTEGER,
    RESULT_BOOLEAN,
    RESULT_POINTER,
    RESULT_OTHER, /* none at all, or one that cannot stand for an error */
};
