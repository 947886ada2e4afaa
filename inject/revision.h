/* A revision is a set of checks: the sites, the audit's cases and the kinds of loss that commfault
 * looks for. Each check says in which revision it came, and each report with which it was made. A
 * baseline is thus known to say nothing about later checks. */
#pragma once

enum {
    FIRST_REVISION = 1, /* its reports do not name it */
    CURRENT_REVISION = 3,
};
