/* Words the one-line title of a finding, which all output formats use. */
#pragma once

#include "reports/model/model.h"

const char *finding_title(const Finding *finding);
const char *warning_title(const Finding *warning);

/* One sentence that says what the code at the blamed place does wrong. `failure` names what has
 * to fail first, such as "activate", or is NULL on a path without a fault. */
const char *blame_title(const Blame *blame, const Finding *finding, const char *failure);

/* Says how a job ended, and where. */
const char *ending_sentence(const Ending *ending);
